# reports: programs with pools of threads, and a GoogleTest suite.

REPORT_TESTS := $(BUILD)/tests/reports
REPORT_CXX = mkdir -p $(@D) && $(CXX) -std=c++17 $(CUDA_CFLAGS) -g
HAS_GOOGLETEST := $(filter /%,$(shell $(CC) -print-file-name=libgtest_main.a))
TEST_NEEDS += $(if $(CUPTI_HEADER),$(addprefix $(REPORT_TESTS)/,libtorch_cpu.so libtorch_python.so openmp \
              libopenmp_kernels.so $(if $(HAS_GOOGLETEST),suite)))

$(REPORT_TESTS)/libtorch_cpu.so: tests/cli/reports/autograd.cc tests/cli/reports/autograd.hh $(FAKE_DRIVER)
	@$(REPORT_CXX) -g0 -fPIC -shared -Wl,-soname,$(@F) $< $(FAKE_LINK) -o $@

$(REPORT_TESTS)/libtorch_python.so: tests/cli/reports/bindings.cc $(REPORT_TESTS)/libtorch_cpu.so
	@$(REPORT_CXX) -g0 -fPIC -shared $^ -Wl,-rpath,'$$ORIGIN' -o $@

$(REPORT_TESTS)/openmp: tests/cli/reports/openmp.c $(FAKE_DRIVER)
	@$(FAKE_COMPILE) -fopenmp $< $(FAKE_LINK) -o $@

$(REPORT_TESTS)/libopenmp_kernels.so: tests/cli/reports/openmp_kernels.c
	@$(FAKE_COMPILE) -g0 -fopenmp -fPIC -shared $< -o $@

$(REPORT_TESTS)/suite: tests/cli/reports/suite.cc $(FAKE_DRIVER)
	@$(REPORT_CXX) $< -lgtest_main -lgtest $(FAKE_LINK) -o $@
