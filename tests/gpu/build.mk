# The suites that need a GPU. Their scripts call make again for the programs, once they know which this machine can build.
.PHONY: scenarios test-gpu traces run demo test-provoke test-starpu test-programs test-mutants test-ranges-gpu test-audit \
        test-calls test-luck

JOBS ?= $(shell nproc)
RESULTS ?= $(BUILD)/gpu
TRACES ?= tests/data/traces
RUNS ?= 20
HAS_GPU = nvidia-smi -L 2>/dev/null | grep -q '^GPU '

SCENARIO_TOOL := $(if $(STREAMSAN),,all)
TESTED_COMMAND := $(or $(STREAMSAN),$(COMMAND))
SCENARIO_ENV = STREAMSAN='$(TESTED_COMMAND)' BUILD='$(BUILD)' NVCC='$(NVCC)' MAKE='$(MAKE)' \
               JOBS='$(JOBS)' RESULTS='$(RESULTS)' TRACES='$(TRACES)' SCENARIOS='$(SCENARIOS)' \
               VARIANTS='$(VARIANTS)' $(if $(DEPS_BIN),PATH='$(DEPS_BIN)':"$$PATH")

# Programs that link our code need the fetched libraries, so beside a given STREAMSAN they must be given too.
# $(call unless_given,FILES) is for the prerequisites, and $(call check_given,FILES) for the recipe.
unless_given = $(if $(STREAMSAN),,$1)
check_given = for file in $1; do [ -e "$$file" ] || \
    { echo "$@: $$file is missing: run 'make $(strip $1)' without STREAMSAN, and bring these along" >&2; exit 2; }; done

scenarios:
	@$(SCENARIO_ENV) tests/gpu/suite.sh build

test-gpu: $(SCENARIO_TOOL) ## run the scenarios live on a GPU (SCENARIOS, STREAMSAN)
	@$(SCENARIO_ENV) tests/gpu/suite.sh test

traces: $(SCENARIO_TOOL)
	@$(SCENARIO_ENV) tests/gpu/suite.sh record

run: $(SCENARIO_TOOL) ## show SCENARIO alone, under the tracer, and fixed
	@$(SCENARIO_ENV) tests/gpu/show.sh '$(SCENARIO)'

demo: $(SCENARIO_TOOL) ## find one bug: live on a GPU, or else in a recorded trace
	@$(SCENARIO_ENV) tests/gpu/demo.sh

test-provoke: $(SCENARIO_TOOL)
	@RUNS='$(RUNS)' $(SCENARIO_ENV) tests/gpu/provoke.sh

test-starpu: starpu $(SCENARIO_TOOL)
	@$(SCENARIO_ENV) tests/gpu/starpu.sh $(STARPU_SERIES:%=$(STARPU_DIR)/%)

program_flags = $(shell sed -n 's|^// flags: *||p' $<)

$(BUILD)/programs/%: tests/gpu/programs/%.cu tests/gpu/programs/program.h scenarios/scenario.h
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -arch=$(GPU_ARCH) -g -lineinfo -Iscenarios --no-device-link $< $(program_flags) \
	    -Xlinker -rpath,$(CUDA_HOME)/lib64 -o $@

test-programs: $(SCENARIO_TOOL)
	@$(SCENARIO_ENV) PROGRAMS='$(PROGRAMS)' OPTIONS='$(OPTIONS)' BUGS='$(BUGS)' tests/gpu/programs/suite.sh

$(BUILD)/luck/pause.so: tests/gpu/luck/pause.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -fPIC -shared $< -ldl -o $@

test: $(if $(filter %/gate.bats,$(CHOSEN_TESTS)),$(BUILD)/luck/pause.so)

test-luck: $(SCENARIO_TOOL)
	@$(SCENARIO_ENV) PROGRAMS='$(PROGRAMS)' tests/gpu/luck/suite.sh

MUTATED_CALLS = $(shell sed -n 's/^WRAP.\([A-Za-z]*\),.*/\1/p' tests/gpu/mutants/mutate.c)

$(BUILD)/mutants/mutate.o: tests/gpu/mutants/mutate.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 $(WARNINGS) -g -c $< -o $@

# At a fixed address, a site is the same in every run, and addr2line can read it.
$(BUILD)/mutants/%: $(SCENARIO_OBJ)/legacy/%.o $(BUILD)/mutants/mutate.o
	$(call link_scenario,static -Xcompiler -no-pie $(MUTATED_CALLS:%=-Xlinker --wrap=%))

test-mutants: $(SCENARIO_TOOL)
	@$(SCENARIO_ENV) OPTIONS='$(OPTIONS)' tests/gpu/mutants/suite.sh

RANGES := $(BUILD)/tests/ranges

$(RANGES)/corpus_on_gpu: tests/gpu/ranges/corpus_on_gpu.cu $(KERNEL_CORPUS)
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -std=c++17 -arch=$(GPU_ARCH) -Isrc -Itests -I$(KERNELS) $< -o $@

$(RANGES)/compare_ranges: $(TEST_OBJ)/gpu/ranges/compare_ranges.o $(STAGES)
	$(call link_with_stages)

RANGE_PROGRAMS := $(RANGES)/corpus_on_gpu $(RANGES)/compare_ranges
test-ranges-gpu: $(call unless_given,all $(RANGES)/compare_ranges)
	@$(HAS_GPU) || { echo "skip  static ranges against measured ones: nvidia-smi finds no GPU"; exit 0; }; \
	$(call unless_given,$(MAKE) --no-print-directory $(RANGES)/corpus_on_gpu || exit;) \
	$(call check_given,$(RANGE_PROGRAMS)); \
	$(SCENARIO_ENV) tests/gpu/ranges/ranges.sh $(RANGE_PROGRAMS)

AUDIT := $(BUILD)/tests/audit

$(AUDIT): $(TEST_OBJ)/gpu/audit/audit.o $(STAGES)
	$(call link_with_stages)

test: $(if $(filter %/audit.bats,$(CHOSEN_TESTS)),$(AUDIT))

test-audit: $(call unless_given,all $(AUDIT))
	@$(HAS_GPU) || { echo "skip  emulated launches against measured ones: nvidia-smi finds no GPU"; exit 0; }; \
	$(call check_given,$(AUDIT)); \
	$(SCENARIO_ENV) tests/gpu/audit/audit.sh $(AUDIT) $(if $(SAMPLE),'--sample=$(SAMPLE)')

CALLS := $(BUILD)/tests/calls

$(CALLS): $(TEST_OBJ)/gpu/calls/calls.o $(LIBRARY_ROWS) $(STAGES)
	$(call link_with_stages)

test: $(if $(filter %/libraries.bats,$(CHOSEN_TESTS)),$(CALLS))

test-calls: $(call unless_given,all $(CALLS))
	@$(HAS_GPU) || { echo "skip  library calls against measured ones: nvidia-smi finds no GPU"; exit 0; }; \
	$(call check_given,$(CALLS)); \
	$(SCENARIO_ENV) TOURS='$(TOURS)' tests/gpu/calls/calls.sh $(CALLS)
