.PHONY: starpu test-starpu

STARPU_DIR ?= build/starpu
STARPU_SERIES := 1.3 1.4
STARPU_EXAMPLES := basic_examples/vector_scal basic_examples/block basic_examples/variable incrementer/incrementer \
                   filters/fblock spmv/spmv

# No prerequisites: the build takes minutes, and a tree that was copied to a GPU machine must count as up to date.
$(STARPU_DIR)/%/built:
	+@CUDA_HOME='$(CUDA_HOME)' PATH='$(DEPS_BIN)':"$$PATH" .make/starpu.sh $* $(@D) $(STARPU_EXAMPLES)
	@touch $@

starpu: $(STARPU_SERIES:%=$(STARPU_DIR)/%/built) ## build StarPU 1.3 and 1.4 with CUDA, from Debian's sources

test-starpu: starpu $(SCENARIO_TOOL) ## run StarPU's own examples on a GPU, alone and traced
	@$(SCENARIO_ENV) tests/codelets/examples.sh $(STARPU_SERIES:%=$(STARPU_DIR)/%)
