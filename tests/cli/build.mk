# The programs that the command-line tests trace. A test whose program this machine cannot build skips itself.
TEST_NEEDS :=
has_runtime = $(filter /%,$(shell $(CC) -print-file-name=lib$1.so))

# Stand-ins for the driver and CUPTI, so that the real probe and command run together without a GPU.

FAKE_CUDA := $(BUILD)/tests/fake_cuda
FAKE_DRIVER := $(FAKE_CUDA)/libcuda.so.1
FAKE_CUPTI := $(FAKE_CUDA)/cupti/libcupti.so.13
FAKE_DRIVER_SOURCES := tests/support/fake_cuda/driver.c $(wildcard tests/support/fake_cuda/*.h)
FAKE_COMPILE = mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) $(CUDA_CFLAGS) -g
TEST_NEEDS += $(if $(CUPTI_HEADER),$(FAKE_CUDA)/app $(FAKE_CUPTI) $(BUILD)/tests/provoke/app)

$(FAKE_DRIVER): $(FAKE_DRIVER_SOURCES)
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $< -ldl -o $@

$(FAKE_CUPTI): tests/support/fake_cuda/cupti.c $(FAKE_DRIVER)
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $^ -o $@

$(FAKE_CUDA)/app: tests/support/fake_cuda/app.c $(FAKE_DRIVER)
	@$(FAKE_COMPILE) $^ -Wl,-rpath,'$$ORIGIN' -pthread -o $@

TEST_NEEDS += $(if $(CUPTI_HEADER),$(addprefix $(FAKE_CUDA)/,app-no-build-id app-other app-runtime sharer starter) \
              $(if $(call has_runtime,asan),$(FAKE_CUDA)/app-address) $(if $(call has_runtime,tsan),$(FAKE_CUDA)/app-thread))
APP_FLAGS_no-build-id := -Wl,--build-id=none
APP_FLAGS_other := -Wl,--build-id=none -O1 -Drace=other_race
APP_FLAGS_runtime = -Wl,-u,cudaMalloc $(firstword $(wildcard $(CUDA_HOME)/lib*/libcudart_static.a)) -ldl -lrt
APP_FLAGS_address := -fsanitize=address
APP_FLAGS_thread := -fsanitize=thread
$(FAKE_CUDA)/app-%: tests/support/fake_cuda/app.c $(FAKE_DRIVER)
	@$(FAKE_COMPILE) $(APP_FLAGS_$*) $^ -Wl,-rpath,$(abspath $(@D)) -pthread -o $@

$(FAKE_CUDA)/sharer: tests/cli/children/sharer.c $(FAKE_DRIVER)
	@$(FAKE_COMPILE) $^ -Wl,-rpath,'$$ORIGIN' -o $@

$(FAKE_CUDA)/starter: tests/cli/children/starter.c
	@$(FAKE_COMPILE) $< -o $@

TEST_NEEDS += $(if $(NVCC),$(FAKE_CUDA)/fill.fatbin)
$(FAKE_CUDA)/fill.fatbin: tests/support/fake_cuda/fill.cu
	@mkdir -p $(@D)
	@$(NVCC) -gencode arch=compute_90,code=sm_90 -fatbin $< -o $@

# provoke: the stand-in driver, with the calls that holding a stream needs.

$(BUILD)/tests/provoke/libcuda.so.1: tests/cli/provoke/gates.c $(FAKE_DRIVER_SOURCES)
	@$(FAKE_COMPILE) -Itests -fPIC -shared -Wl,-soname,$(@F) $(filter %.c,$^) -ldl -o $@

$(BUILD)/tests/provoke/app: tests/cli/provoke/app.c $(BUILD)/tests/provoke/libcuda.so.1
	@$(FAKE_COMPILE) $^ -Wl,-rpath,'$$ORIGIN' -o $@

# python: libraries that target.py loads, and a program that uses NVTX.

PYTHON_TESTS := $(BUILD)/tests/python
PYTHON_COMPILE = $(FAKE_COMPILE) -Iprobes -Itests
FAKE_LINK = $(FAKE_DRIVER) -Wl,-rpath,'$$ORIGIN/../fake_cuda' -pthread -ldl
TEST_NEEDS += $(if $(CUPTI_HEADER),$(PYTHON_TESTS)/extension.so $(PYTHON_TESTS)/pretend.so)
TEST_NEEDS += $(if $(NVTX_HEADER),$(PYTHON_TESTS)/nvtx)

$(PYTHON_TESTS)/extension.so: tests/cli/python/extension.c $(FAKE_DRIVER)
	@$(PYTHON_COMPILE) -fPIC -shared $< $(FAKE_LINK) -o $@

$(PYTHON_TESTS)/pretend.so: tests/cli/guard/pretend.c tests/cli/guard/pretend.h $(SHIM)
	@$(PYTHON_COMPILE) -fPIC -shared $< $(SHIM) -o $@

$(PYTHON_TESTS)/nvtx: tests/cli/python/nvtx.c $(FAKE_DRIVER)
	@$(PYTHON_COMPILE) $< $(FAKE_LINK) -o $@

# allocators: stand-ins for two of PyTorch's libraries, and a program that opens them.

ALLOCATOR_TESTS := $(BUILD)/tests/allocators
TEST_NEEDS += $(if $(CUPTI_HEADER),$(ALLOCATOR_TESTS)/load $(ALLOCATOR_TESTS)/libc10_cuda.so)

$(ALLOCATOR_TESTS)/libc10.so: tests/cli/allocators/c10.c tests/cli/allocators/c10.h
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $< -o $@

$(ALLOCATOR_TESTS)/libc10_cuda.so: tests/cli/allocators/c10_cuda.c $(ALLOCATOR_TESTS)/libc10.so $(FAKE_DRIVER)
	@$(FAKE_COMPILE) -fPIC -shared $< $(@D)/libc10.so -Wl,-rpath,'$$ORIGIN' $(FAKE_LINK) -o $@

$(ALLOCATOR_TESTS)/load: tests/cli/allocators/load.c tests/cli/allocators/c10.h
	@$(FAKE_COMPILE) $< -ldl -o $@

# closed: one library under two names, and a program that launches its kernel.

CLOSED_TESTS := $(BUILD)/tests/closed
TEST_NEEDS += $(if $(and $(NVCC),$(CUPTI_HEADER)),$(addprefix $(CLOSED_TESTS)/,app libopen.so libcublas.so.13))

$(CLOSED_TESTS)/fill.cubin: tests/cli/closed/fill.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=sm_90 -cubin $< -o $@

$(CLOSED_TESTS)/libopen.so $(CLOSED_TESTS)/libcublas.so.13: tests/cli/closed/library.c tests/cli/closed/library.h \
                                                            $(CLOSED_TESTS)/fill.cubin $(FAKE_DRIVER)
	@$(FAKE_COMPILE) -fPIC -shared -Wa,-I$(@D) $< $(FAKE_LINK) -o $@

$(CLOSED_TESTS)/app: tests/cli/closed/app.c tests/cli/closed/library.h $(FAKE_DRIVER)
	@$(FAKE_COMPILE) $< $(FAKE_LINK) -o $@

# libraries: a stand-in for cuRAND, and a program that reaches it in each way.

LIBRARY_TESTS := $(BUILD)/tests/libraries
TEST_NEEDS += $(if $(CUPTI_HEADER),$(addprefix $(LIBRARY_TESTS)/,opening linked linked-without-plt))

$(LIBRARY_TESTS)/libcurand.so.10: tests/cli/libraries/random.c tests/cli/libraries/random.h $(FAKE_DRIVER)
	@$(FAKE_COMPILE) -fPIC -shared -Wl,-soname,$(@F) $< $(FAKE_LINK) -o $@

$(LIBRARY_TESTS)/opening: tests/cli/libraries/app.c $(LIBRARY_TESTS)/libcurand.so.10
	@$(FAKE_COMPILE) $< $(FAKE_LINK) -o $@

$(LIBRARY_TESTS)/linked $(LIBRARY_TESTS)/linked-without-plt: tests/cli/libraries/app.c $(LIBRARY_TESTS)/libcurand.so.10
	@$(FAKE_COMPILE) -DLINKED $(if $(filter %-plt,$@),-fno-plt) $^ -Wl,-rpath,'$$ORIGIN' $(FAKE_LINK) -o $@

# guard: programs that play the probe's part. They send made-up records about ordinary memory.

GUARD_TESTS := $(BUILD)/tests/guard
GUARD_COMPILE = $(LANGUAGE) $(WARNINGS) -O1 -g -Iprobes -Itests
GUARD_LINK = $(SHIM) -Wl,-rpath,$(abspath $(PROBE_DIR)) -pthread -ldl
GUARD_COMMON := tests/cli/guard/pretend.c $(wildcard tests/cli/guard/*.h) $(SHIM)
# Debian installs each MPI's compiler under a name of its own as well.
MPI_COMPILERS := $(notdir $(or $(shell command -v mpicc.openmpi; command -v mpicc.mpich; true),$(shell command -v mpicc)))
TEST_NEEDS += $(GUARD_TESTS)/cases $(foreach name,$(MPI_COMPILERS),$(GUARD_TESTS)/$(name)/cases $(GUARD_TESTS)/$(name)/cases.so)
TEST_NEEDS += $(GUARD_TESTS)/load $(GUARD_TESTS)/cases.so $(if $(call has_runtime,asan),$(GUARD_TESTS)/cases-asan)
TIDY_CFLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(if $(MPI_COMPILERS),$(shell $(firstword $(MPI_COMPILERS)) -show))))

$(GUARD_TESTS)/cases $(GUARD_TESTS)/cases-asan $(GUARD_TESTS)/cases.so: $(addprefix tests/cli/guard/,memory_cases.c process_cases.c kernel_cases.c hot_cases.c bounds_cases.c) \
                                                $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$(CC) $(GUARD_COMPILE) $(if $(filter %-asan,$@),-fsanitize=address) $(if $(filter %.so,$@),-shared -fPIC) \
	    $(filter %.c,$^) $(GUARD_LINK) -o $@

$(GUARD_TESTS)/load: tests/cli/guard/load.c
	@mkdir -p $(@D)
	@$(CC) $(GUARD_COMPILE) $< -ldl -o $@

$(GUARD_TESTS)/%/cases: tests/cli/guard/mpi_cases.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$* $(GUARD_COMPILE) $(filter %.c,$^) -Wl,--no-as-needed $(GUARD_LINK) -o $@

$(GUARD_TESTS)/%/cases.so: tests/cli/guard/mpi_cases.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$* $(GUARD_COMPILE) -shared -fPIC $(filter %.c,$^) -Wl,--no-as-needed $(GUARD_LINK) -o $@

# codelets: programs with functions to hook, and the one that prints their records.

CODELET_TESTS := $(BUILD)/tests/codelets
WITH_SHIM = -Iprobes -Itests -rdynamic $(SHIM) -Wl,-rpath,$(abspath $(PROBE_DIR)) -pthread -ldl
TARGET_CC = $(CC) $(LANGUAGE) $(WARNINGS) -g

# Hooks are only for x86-64, and StarPU is tested where `make starpu` has been run.
ifeq ($(shell uname -m),x86_64)
TEST_NEEDS += $(addprefix $(CODELET_TESTS)/,c_target c_target-unoptimised plugin.so)
TEST_NEEDS += $(if $(shell command -v $(CXX)),$(addprefix $(CODELET_TESTS)/,cxx_target cxx_target-static-runtime))
TEST_NEEDS += $(if $(NVCC),$(CODELET_TESTS)/kernels)
TEST_NEEDS += $(if $(call has_runtime,asan),$(CODELET_TESTS)/c_target-asan)
endif
TEST_NEEDS += $(CODELET_TESTS)/follow
TEST_NEEDS += $(patsubst $(STARPU_DIR)/%/built,$(CODELET_TESTS)/starpu_target-%,$(wildcard $(STARPU_DIR)/*/built))
TEST_NEEDS += $(if $(wildcard $(STARPU_DIR)/1.4/built),$(CODELET_TESTS)/starpu_tool.so)
TIDY_CFLAGS += $(addprefix -isystem ,$(wildcard $(STARPU_DIR)/1.4/include))

$(CODELET_TESTS)/follow: $(TEST_OBJ)/cli/codelets/follow.o $(STAGES)
	$(call link_with_stages)

TARGET_NEEDS := tests/cli/codelets/target.h | $(SHIM) $(CODELET_TESTS)/follow
C_TARGET_SOURCES := tests/cli/codelets/c_target.c tests/cli/codelets/prologues.S

$(CODELET_TESTS)/c_target: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fcf-protection $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/c_target-unoptimised: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O0 -fno-pie -no-pie $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/c_target-asan: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O1 -fsanitize=address $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/plugin.so: tests/cli/codelets/plugin.c $(TARGET_NEEDS)
	@$(TARGET_CC) -O2 -shared -fPIC $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/cxx_target: tests/cli/codelets/cxx_target.cc $(TARGET_NEEDS)
	@$(CXX) -Isrc -O2 $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/cxx_target-static-runtime: tests/cli/codelets/cxx_target.cc $(TARGET_NEEDS)
	@$(CXX) -Isrc -O0 -static-libstdc++ -static-libgcc $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/kernels: tests/cli/codelets/kernels.cu | $(CODELET_TESTS)/follow
	@$(NVCC) -O3 $< -o $@

$(CODELET_TESTS)/starpu_target-%: tests/cli/codelets/starpu_target.c tests/cli/codelets/idle_runtime.c $(STARPU_DIR)/%/built \
                                  $(TARGET_NEEDS)
	@$(TARGET_CC) $(CUDA_CFLAGS) -isystem $(STARPU_DIR)/$*/include $(filter %.c,$^) $(WITH_SHIM) \
	    -L$(STARPU_DIR)/$*/lib -lstarpu-$* -Wl,-rpath,$(abspath $(STARPU_DIR)/$*/lib) -o $@

$(CODELET_TESTS)/starpu_tool.so: tests/cli/codelets/starpu_tool.c $(STARPU_DIR)/1.4/built $(TARGET_NEEDS)
	@$(TARGET_CC) $(CUDA_CFLAGS) -isystem $(STARPU_DIR)/1.4/include -shared -fPIC $< $(WITH_SHIM) -o $@

# threads: the probes' code in one program, under ThreadSanitizer. Parts that interpose on libc would displace its hooks.

TEST_NEEDS += $(if $(and $(CUPTI_HEADER),$(call has_runtime,tsan)),$(BUILD)/tests/threads/hammer)
HAMMERED := tests/cli/threads/hammer.c $(DECODER_SOURCES) \
            $(filter-out probes/arch/% probes/host/% %/stand_ins.c %/workers.c,$(SHIM_SOURCES))

$(BUILD)/obj/tsan/%.o: %.c
	@mkdir -p $(@D)
	@$(COMPILE) -Iprobes $(CUDA_CFLAGS) -O1 -fsanitize=thread -c $< -o $@

$(BUILD)/tests/threads/hammer: $(patsubst %.c,$(BUILD)/obj/tsan/%.o,$(HAMMERED))
	@mkdir -p $(@D)
	@$(CC) -fsanitize=thread $^ -pthread -ldl -o $@

include $(wildcard tests/cli/*/build.mk)
