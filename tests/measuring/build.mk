.PHONY: test-ranges-gpu bench-exact

MEASURING := $(BUILD)/tests/measuring
HAS_GPU = nvidia-smi -L 2>/dev/null | grep -q '^GPU '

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
