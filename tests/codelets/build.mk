CODELET_TESTS := $(BUILD)/tests/codelets
WITH_SHIM = -Iprobes -Itests -rdynamic $(SHIM) -Wl,-rpath,$(abspath $(PROBE_DIR)) -pthread -ldl
TARGET_CC = $(CC) $(LANGUAGE) $(WARNINGS) -g

# Hooks are only for x86-64, and StarPU is tested where `make starpu` has been run.
ifeq ($(shell uname -m),x86_64)
TEST_NEEDS += $(addprefix $(CODELET_TESTS)/,c_target c_target-unoptimised plugin.so)
TEST_NEEDS += $(if $(shell command -v $(CXX)),$(addprefix $(CODELET_TESTS)/,cxx_target cxx_target-static-runtime))
TEST_NEEDS += $(if $(NVCC),$(CODELET_TESTS)/kernels)
TEST_NEEDS += $(if $(filter /%,$(shell $(CC) -print-file-name=libasan.so)),$(CODELET_TESTS)/c_target-asan)
endif
TEST_NEEDS += $(CODELET_TESTS)/follow
TEST_NEEDS += $(patsubst $(STARPU_DIR)/%/built,$(CODELET_TESTS)/starpu_target-%,$(wildcard $(STARPU_DIR)/*/built))
TEST_NEEDS += $(if $(wildcard $(STARPU_DIR)/1.4/built),$(CODELET_TESTS)/starpu_tool.so)
TIDY_CFLAGS += $(addprefix -isystem ,$(wildcard $(STARPU_DIR)/1.4/include))

$(CODELET_TESTS)/follow: $(BUILD)/obj/tests/codelets/follow.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $^ $(COMMAND_LIBS) -pthread -ldl -o $@

TARGET_NEEDS := tests/codelets/target.h | $(SHIM) $(CODELET_TESTS)/follow
C_TARGET_SOURCES := tests/codelets/c_target.c tests/codelets/prologues.S

$(CODELET_TESTS)/c_target: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fcf-protection $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/c_target-unoptimised: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O0 -fno-pie -no-pie $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/c_target-asan: $(C_TARGET_SOURCES) $(TARGET_NEEDS)
	@$(TARGET_CC) -O1 -fsanitize=address $(C_TARGET_SOURCES) $(WITH_SHIM) -o $@

$(CODELET_TESTS)/plugin.so: tests/codelets/plugin.c $(TARGET_NEEDS)
	@$(TARGET_CC) -O2 -shared -fPIC $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/cxx_target: tests/codelets/cxx_target.cc $(TARGET_NEEDS)
	@$(CXX) -Isrc -O2 $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/cxx_target-static-runtime: tests/codelets/cxx_target.cc $(TARGET_NEEDS)
	@$(CXX) -Isrc -O0 -static-libstdc++ -static-libgcc $< $(WITH_SHIM) -o $@

$(CODELET_TESTS)/kernels: tests/codelets/kernels.cu | $(CODELET_TESTS)/follow
	@$(NVCC) -O3 $< -o $@

$(CODELET_TESTS)/starpu_target-%: tests/codelets/starpu_target.c tests/codelets/idle_runtime.c $(STARPU_DIR)/%/built \
                                  $(TARGET_NEEDS)
	@$(TARGET_CC) $(CUDA_CFLAGS) -isystem $(STARPU_DIR)/$*/include $(filter %.c,$^) $(WITH_SHIM) \
	    -L$(STARPU_DIR)/$*/lib -lstarpu-$* -Wl,-rpath,$(abspath $(STARPU_DIR)/$*/lib) -o $@

$(CODELET_TESTS)/starpu_tool.so: tests/codelets/starpu_tool.c $(STARPU_DIR)/1.4/built $(TARGET_NEEDS)
	@$(TARGET_CC) $(CUDA_CFLAGS) -isystem $(STARPU_DIR)/1.4/include -shared -fPIC $< $(WITH_SHIM) -o $@
