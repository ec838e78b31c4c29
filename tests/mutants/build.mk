.PHONY: test-mutants

MUTATED_CALLS = $(shell sed -n 's/^WRAP.\([A-Za-z]*\),.*/\1/p' tests/mutants/mutate.c)

$(BUILD)/mutants/mutate.o: tests/mutants/mutate.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 $(WARNINGS) -g -c $< -o $@

# At a fixed address, a site is the same in every run, and addr2line can read it.
$(BUILD)/mutants/%: $(SCENARIO_OBJ)/legacy/%.o $(BUILD)/mutants/mutate.o
	$(call link_scenario,static -Xcompiler -no-pie $(MUTATED_CALLS:%=-Xlinker --wrap=%))

test-mutants: $(SCENARIO_TOOL) ## drop each wait of correct scenarios in turn, on a GPU (SCENARIOS, OPTIONS)
	@$(SCENARIO_ENV) OPTIONS='$(OPTIONS)' tests/mutants/suite.sh
