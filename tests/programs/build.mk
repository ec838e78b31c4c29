.PHONY: test-programs

program_flags = $(shell sed -n 's|^// flags: *||p' $<)

$(BUILD)/programs/%: tests/programs/%.cu tests/programs/program.h scenarios/scenario.h
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -arch=$(GPU_ARCH) -g -lineinfo -Iscenarios --no-device-link $< $(program_flags) \
	    -Xlinker -rpath,$(CUDA_HOME)/lib64 -o $@

test-programs: $(SCENARIO_TOOL) ## run real programs alone and traced, on a GPU (PROGRAMS, OPTIONS, BUGS)
	@$(SCENARIO_ENV) PROGRAMS='$(PROGRAMS)' OPTIONS='$(OPTIONS)' BUGS='$(BUGS)' tests/programs/suite.sh
