.PHONY: bench bench-guard bench-report

BENCH_ENV = $(SCENARIO_ENV) ROUNDS='$(ROUNDS)' PEER_ROUNDS='$(PEER_ROUNDS)' OPTIONS='$(OPTIONS)'

$(BUILD)/bench/launches $(BUILD)/bench/pinned-pipeline: $(BUILD)/bench/%: tests/bench/%.cu tests/bench/workloads.h \
                                                        $(SCENARIO_HEADERS)
	@mkdir -p $(@D)
	@$(NVCC) -arch=$(GPU_ARCH) -O2 -g -Iscenarios --no-device-link $< -o $@

bench: $(SCENARIO_TOOL) ## time workloads alone, traced and under peers, on a GPU (WORKLOADS, ROUNDS, PEER_ROUNDS)
	@$(BENCH_ENV) WORKLOADS='$(WORKLOADS)' tests/bench/compare.sh

bench-guard: $(SCENARIO_TOOL) ## the same for the pinned pipeline alone, which shows what the page guard costs
	@$(BENCH_ENV) WORKLOADS='staged resident' tests/bench/compare.sh

$(BUILD)/bench/report: $(BUILD)/obj/tests/bench/report.o $(BUILD)/obj/tests/support/script.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $^ -o $@

bench-report: $(COMMAND) $(BUILD)/bench/report ## time the analysis on millions of operations, with no GPU (WORKLOADS)
	@$(BUILD)/bench/report $(COMMAND) $(WORKLOADS)
