# Libraries that target.py loads, and a program that uses NVTX. All run over the stand-in driver.
ifneq ($(CUPTI_HEADER),)
PYTHON_TESTS := $(BUILD)/tests/python
PYTHON_COMPILE = mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) $(CUDA_CFLAGS) -g -Iprobes -Itests
STAND_IN_DRIVER := $(BUILD)/tests/fake_cuda/libcuda.so.1
STAND_IN_CUPTI := $(BUILD)/tests/fake_cuda/cupti/libcupti.so.13
STAND_IN_LINK = $(STAND_IN_DRIVER) -Wl,-rpath,'$$ORIGIN/../fake_cuda' -pthread -ldl
TEST_NEEDS += $(PYTHON_TESTS)/extension.so $(PYTHON_TESTS)/pretend.so
TEST_NEEDS += $(if $(filter probes/nvtx/inject.c,$(SHIM_SOURCES)),$(PYTHON_TESTS)/nvtx)

$(PYTHON_TESTS)/extension.so: tests/python/extension.c $(STAND_IN_DRIVER)
	@$(PYTHON_COMPILE) -fPIC -shared $< $(STAND_IN_LINK) -o $@

$(PYTHON_TESTS)/pretend.so: tests/guard/pretend.c tests/guard/pretend.h $(SHIM)
	@$(PYTHON_COMPILE) -fPIC -shared $< $(SHIM) -o $@

$(PYTHON_TESTS)/nvtx: tests/python/nvtx.c $(STAND_IN_DRIVER)
	@$(PYTHON_COMPILE) $< $(STAND_IN_LINK) -o $@

$(PYTHON_TESTS)/stack_timer.so: tests/python/stack_timer.c $(SHIM)
	@$(PYTHON_COMPILE) -O2 -fPIC -shared $^ -o $@

.PHONY: bench-python
bench-python: all $(PYTHON_TESTS)/stack_timer.so $(STAND_IN_CUPTI) ## time the taking of Python stacks (PYTHON)
	@STREAMSAN_CUPTI=$(STAND_IN_CUPTI) $(COMMAND) $(or $(PYTHON),python3) tests/python/bench.py \
	    $(PYTHON_TESTS)/stack_timer.so $(STAND_IN_DRIVER)
endif
