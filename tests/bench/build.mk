# The benchmarks.
.PHONY: bench bench-guard bench-exact bench-machine-code bench-report bench-kernels bench-python bench-libraries \
        bench-blocks bench-csan

BENCH_ENV = $(SCENARIO_ENV) ROUNDS='$(ROUNDS)' PEER_ROUNDS='$(PEER_ROUNDS)' OPTIONS='$(OPTIONS)'

$(addprefix $(BUILD)/bench/,launches pinned-pipeline small-buffers): $(BUILD)/bench/%: tests/bench/%.cu \
                                                                     tests/bench/workloads.h $(SCENARIO_HEADERS)
	@mkdir -p $(@D)
	@$(NVCC) -arch=$(GPU_ARCH) -O2 -g -Iscenarios --no-device-link $< -o $@

CUPTI_FOLDERS = $(CUDA_HOME)/lib64 $(CUDA_HOME)/extras/CUPTI/lib64
$(BUILD)/bench/empty_callback.so: tests/bench/empty_callback.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 $(WARNINGS) $(CUDA_CFLAGS) -O2 -fPIC -shared $< \
	    $(foreach folder,$(CUPTI_FOLDERS),-L$(folder) -Wl,-rpath,$(folder)) -lcupti -o $@

bench: $(SCENARIO_TOOL) ## time workloads alone, traced and under peers, on a GPU (WORKLOADS)
	@$(BENCH_ENV) WORKLOADS='$(WORKLOADS)' tests/bench/compare.sh

bench-guard: $(SCENARIO_TOOL)
	@$(BENCH_ENV) WORKLOADS='staged resident' tests/bench/compare.sh

bench-csan:
	@$(SCENARIO_ENV) tests/bench/csan-recall.sh

$(BUILD)/bench/report: $(TEST_OBJ)/bench/report.o $(SUPPORT) $(STAGES)
	$(call link_with_stages)

bench-report: $(call unless_given,$(COMMAND) $(BUILD)/bench/report)
	@$(call check_given,$(BUILD)/bench/report)
	@$(BUILD)/bench/report '$(TESTED_COMMAND)' $(if $(BESIDE),--beside='$(BESIDE)') $(WORKLOADS)

bench-exact: $(SCENARIO_TOOL)
	@if $(HAS_GPU); then $(SCENARIO_ENV) GPU_ARCH=$(GPU_ARCH) tests/bench/exact.sh; \
	else echo "skip  the benchmark of --exact: nvidia-smi finds no GPU"; fi

bench-machine-code: $(SCENARIO_TOOL)
	@$(BENCH_ENV) tests/bench/machine-code.sh

$(BUILD)/bench/library-calls: tests/bench/library-calls.cu $(SCENARIO_HEADERS)
	@mkdir -p $(@D)
	@$(NVCC) -arch=$(GPU_ARCH) -O2 -Iscenarios -Wno-deprecated-declarations --no-device-link $< \
	    -lcublas -lcublasLt -lcudnn -lcufft -Xlinker -rpath,$(CUDA_HOME)/lib64 -o $@

bench-libraries: $(SCENARIO_TOOL)
	@$(HAS_GPU) || { echo "skip  the benchmark of library calls: nvidia-smi finds no GPU"; exit 0; }; \
	$(MAKE) --no-print-directory $(BUILD)/bench/library-calls && \
	{ $(BUILD)/bench/library-calls; '$(TESTED_COMMAND)' --log-file=/dev/null $(BUILD)/bench/library-calls; } | \
	    awk '$$1 in alone { printf "%-40s %5d ns more%s\n", $$1, $$2 - alone[$$1], $$2 - alone[$$1] < 2000 ? "" : "  MISSED" } \
	         { alone[$$1] = $$2 }'

bench-blocks: $(SCENARIO_TOOL)
	@$(HAS_GPU) || { echo "skip  the benchmark of a pool's blocks: nvidia-smi finds no GPU"; exit 0; }; \
	for round in $$(seq $(or $(ROUNDS),3)); do for tool in '' '$(TESTED_COMMAND) --log-file=/dev/null'; do \
	    $$tool $(or $(PYTHON),python3) -B tests/bench/blocks.py; done | xargs; done | \
	    awk '{ share = 100 * ($$5 - $$2) * $$3 / $$1; \
	           printf "%d blocks, %d ns more each: %.2f%% of a step of %.1f ms%s\n", $$3, $$5 - $$2, share, $$1 / 1e6, \
	                  share < 2 ? "" : "  MISSED" }'

$(BUILD)/bench/kernels: $(TEST_OBJ)/bench/kernels.o $(STAGES)
	$(call link_with_stages)

BINARIES ?= $(KERNELS)/corpus.fatbin $(KERNELS)/libraries.fatbin
bench-kernels: $(call unless_given,$(BUILD)/bench/kernels $(BINARIES))
	@$(call check_given,$(BUILD)/bench/kernels $(BINARIES))
	@$(BUILD)/bench/kernels $(BINARIES)

$(BUILD)/bench/stack_timer.so: tests/bench/stack_timer.c $(SHIM)
	@$(PYTHON_COMPILE) -O2 -fPIC -shared $^ -o $@

bench-python: $(call unless_given,all $(BUILD)/bench/stack_timer.so $(FAKE_CUPTI))
	@$(call check_given,$(BUILD)/bench/stack_timer.so $(FAKE_DRIVER) $(FAKE_CUPTI))
	@STREAMSAN_CUPTI=$(FAKE_CUPTI) '$(TESTED_COMMAND)' $(or $(PYTHON),python3) tests/bench/python_stacks.py \
	    $(BUILD)/bench/stack_timer.so $(FAKE_DRIVER)
