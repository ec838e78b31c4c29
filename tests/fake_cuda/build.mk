# Stand-ins for the driver and CUPTI, so that the real probe and command run together without a GPU.
ifneq ($(CUPTI_HEADER),)
FAKE_CUDA := $(BUILD)/tests/fake_cuda
FAKE_COMPILE = mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) $(CUDA_CFLAGS) -g
TEST_NEEDS += $(FAKE_CUDA)/app $(FAKE_CUDA)/cupti/libcupti.so.13

$(FAKE_CUDA)/libcuda.so.1: tests/fake_cuda/driver.c tests/fake_cuda/subscription.h
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $< -ldl -o $@

$(FAKE_CUDA)/cupti/libcupti.so.13: tests/fake_cuda/cupti.c $(FAKE_CUDA)/libcuda.so.1
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $^ -o $@

$(FAKE_CUDA)/app: tests/fake_cuda/app.c $(FAKE_CUDA)/libcuda.so.1
	@$(FAKE_COMPILE) $^ -Wl,-rpath,'$$ORIGIN' -pthread -o $@
endif
