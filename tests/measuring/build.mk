.PHONY: test-ranges-gpu bench-exact

MEASURING := $(BUILD)/tests/measuring
HAS_GPU = nvidia-smi -L 2>/dev/null | grep -q '^GPU '
MEASURING_TESTS := $(BUILD)/tests/measuring_probe_test $(BUILD)/tests/measuring_analysis_test
UNIT_TESTS += $(MEASURING_TESTS)

$(MEASURING_TESTS): $(BUILD)/tests/measuring_%: $(BUILD)/obj/tests/measuring/%.o $(STAGES)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $(filter %.o,$^) $(STAGES) $(COMMAND_LIBS) $(CMOCKA_LIBS) \
	    -pthread -ldl -o $@

$(BUILD)/obj/measuring/%.o: probes/sanitizer/%.c
	@mkdir -p $(@D)
	@$(COMPILE) -Iprobes $(SANITIZER) -c $< -o $@

# One architecture of each generation that this nvcc knows.
CUBIN_TARGETS := $(if $(NVCC),$(filter sm_75 sm_80 sm_90 sm_100 sm_120,$(shell $(NVCC) --list-gpu-code)))
$(BUILD)/tests/measuring_probe_test.%.cubin: tests/measuring/instructions.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=$* -cubin $< -o $@

$(BUILD)/tests/measuring_analysis_test: $(BUILD)/obj/tests/support/script.o
$(BUILD)/tests/measuring_probe_test: $(patsubst %,$(BUILD)/obj/measuring/%.o,folding selection machine_code) \
                                     | $(CUBIN_TARGETS:%=$(BUILD)/tests/measuring_probe_test.%.cubin)

$(MEASURING)/corpus_on_gpu: tests/measuring/corpus_on_gpu.cu $(KERNEL_CORPUS) $(KERNELS)/generated.cuh
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -std=c++17 -arch=$(GPU_ARCH) -Isrc -Itests -I$(KERNELS) $< -o $@

$(MEASURING)/compare_ranges: $(BUILD)/obj/tests/measuring/compare_ranges.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $^ $(COMMAND_LIBS) -pthread -ldl -o $@

test-ranges-gpu: all $(MEASURING)/compare_ranges ## hold the PTX analysis against measurements on a GPU
	@if $(HAS_GPU); then $(MAKE) --no-print-directory $(MEASURING)/corpus_on_gpu && \
	    $(SCENARIO_ENV) tests/measuring/ranges.sh $(MEASURING)/corpus_on_gpu $(MEASURING)/compare_ranges; \
	else echo "skip  static ranges against measured ones: nvidia-smi finds no GPU"; fi

bench-exact: $(SCENARIO_TOOL) ## time --exact beside compute-sanitizer's memcheck on a GPU
	@if $(HAS_GPU); then $(SCENARIO_ENV) GPU_ARCH=$(GPU_ARCH) tests/bench/exact.sh; \
	else echo "skip  the benchmark of --exact: nvidia-smi finds no GPU"; fi
