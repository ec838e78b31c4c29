# The benchmarks.
.PHONY: bench bench-guard bench-exact bench-report bench-kernels bench-python

BENCH_ENV = $(SCENARIO_ENV) ROUNDS='$(ROUNDS)' PEER_ROUNDS='$(PEER_ROUNDS)' OPTIONS='$(OPTIONS)'

$(BUILD)/bench/launches $(BUILD)/bench/pinned-pipeline: $(BUILD)/bench/%: tests/bench/%.cu tests/bench/workloads.h \
                                                        $(SCENARIO_HEADERS)
	@mkdir -p $(@D)
	@$(NVCC) -arch=$(GPU_ARCH) -O2 -g -Iscenarios --no-device-link $< -o $@

bench: $(SCENARIO_TOOL) ## time workloads alone, traced and under peers, on a GPU (WORKLOADS, ROUNDS, PEER_ROUNDS)
	@$(BENCH_ENV) WORKLOADS='$(WORKLOADS)' tests/bench/compare.sh

bench-guard: $(SCENARIO_TOOL) ## the same for the pinned pipeline alone, which shows what the page guard costs
	@$(BENCH_ENV) WORKLOADS='staged resident' tests/bench/compare.sh

$(BUILD)/bench/report: $(TEST_OBJ)/bench/report.o $(SUPPORT) $(STAGES)
	$(call link_with_stages)

bench-report: $(COMMAND) $(BUILD)/bench/report ## time the analysis on millions of operations, with no GPU (WORKLOADS)
	@$(BUILD)/bench/report $(COMMAND) $(WORKLOADS)

bench-exact: $(SCENARIO_TOOL)
	@if $(HAS_GPU); then $(SCENARIO_ENV) GPU_ARCH=$(GPU_ARCH) tests/bench/exact.sh; \
	else echo "skip  the benchmark of --exact: nvidia-smi finds no GPU"; fi

$(BUILD)/bench/kernels: $(TEST_OBJ)/bench/kernels.o $(STAGES)
	$(call link_with_stages)

BINARIES ?= $(KERNELS)/corpus.fatbin $(KERNELS)/libraries.fatbin
bench-kernels: $(BUILD)/bench/kernels $(BINARIES)
	@$< $(BINARIES)

$(BUILD)/bench/stack_timer.so: tests/bench/stack_timer.c $(SHIM)
	@$(PYTHON_COMPILE) -O2 -fPIC -shared $^ -o $@

bench-python: all $(BUILD)/bench/stack_timer.so $(FAKE_CUPTI)
	@STREAMSAN_CUPTI=$(FAKE_CUPTI) $(COMMAND) $(or $(PYTHON),python3) tests/bench/python_stacks.py \
	    $(BUILD)/bench/stack_timer.so $(FAKE_DRIVER)
