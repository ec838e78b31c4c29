# The stand-in driver, with the calls that holding a stream needs.
ifneq ($(CUPTI_HEADER),)
TEST_NEEDS += $(BUILD)/tests/provoke/libcuda.so.1 $(BUILD)/tests/provoke/app

$(BUILD)/tests/provoke/libcuda.so.1: tests/provoke/gates.c tests/fake_cuda/driver.c tests/fake_cuda/subscription.h
	@$(FAKE_COMPILE) -Itests -fPIC -shared -Wl,-soname,$(@F) $(filter %.c,$^) -ldl -o $@

$(BUILD)/tests/provoke/app: tests/provoke/app.c $(BUILD)/tests/provoke/libcuda.so.1
	@$(FAKE_COMPILE) $^ -Wl,-rpath,'$$ORIGIN' -o $@
endif
