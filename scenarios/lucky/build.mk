.PHONY: test-provoke

RUNS ?= 20

test-provoke: $(if $(STREAMSAN),,all) ## check on a GPU that --provoke turns lucky runs wrong (RUNS, JOBS, STREAMSAN)
	@RUNS='$(RUNS)' $(SCENARIO_ENV) scenarios/lucky/provoke.sh
