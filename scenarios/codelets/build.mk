export STARPU_DIR ?= build/starpu

# Each scenario in starpu-1.3 is the one of the same name here, built against the older series.
STARPU_TWINS := $(patsubst scenarios/codelets/starpu-1.3/%-1.3.cu,%,$(wildcard scenarios/codelets/starpu-1.3/*.cu))
$(STARPU_TWINS:%=$(SCENARIO_OBJ)/legacy/codelets/starpu-1.3/%-1.3.o): $(STARPU_TWINS:%=scenarios/codelets/%.cu)
