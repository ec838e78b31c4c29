PROBE_DIR := $(BUILD)/lib/streamsan
SHIM := $(PROBE_DIR)/libstreamsan-shim.so
CUPTI_PROBE := $(PROBE_DIR)/libstreamsan-cupti.so
UNWINDER := $(PROBE_DIR)/libstreamsan-unwind.so
UNWINDER_LZMA := $(if $(LIBLZMA),$(PROBE_DIR)/libstreamsan-lzma.so)
PROBES := $(SHIM) $(UNWINDER) $(UNWINDER_LZMA) $(if $(CUPTI_HEADER),$(CUPTI_PROBE))

# Probes live in programs that were built without sanitizers, so they never get SANITIZE.
probe_objects = $(patsubst %,$(BUILD)/obj/pic/%.o,$(basename $(wildcard $(1))))
# A call's path is seldom in the processor's caches, so the fewer places it touches, the better.
WHOLE_PROBE := $(if $(filter file,$(origin CFLAGS)),-flto -flto-partition=one -fno-plt -fno-semantic-interposition)
PROBE_COMPILE = $(COMPILE) -Iprobes $(CUDA_CFLAGS) -fPIC -fvisibility=hidden -ffunction-sections $(WHOLE_PROBE)
PROBE_LINK = $(CC) $(CFLAGS) $(WHOLE_PROBE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-z,defs,-z,nodelete,-z,now,--gc-sections

# Hooks bear the C library's names with types of their own, which the optimiser must not bring together.
$(call probe_objects,$(shell grep -rl --include='*.c' runtime/interpose.h probes)): WHOLE_PROBE :=

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc    $< (probe)"
	@$(PROBE_COMPILE) -c $< -o $@

$(BUILD)/obj/pic/%.o: %.S
	@mkdir -p $(@D)
	@$(PROBE_COMPILE) -c $< -o $@

# Without NVTX's headers the shim has no entry point for it, and a program's NVTX calls do nothing.
NVTX_HEADER := $(and $(CUPTI_HEADER),$(wildcard $(CUDA_HOME)/include/nvtx3/nvToolsExt.h))
SHIM_SOURCES := $(filter-out $(if $(NVTX_HEADER),,probes/frames/nvtx/inject.c),$(wildcard probes/arch/*.[cS] \
                probes/runtime/*.c probes/frames/*.c probes/frames/*/*.c probes/host/*/*.c src/base/*.c src/order/*.c \
                src/protocol/control.c))
DECODER_SOURCES := $(filter-out probes/cuda/cupti.c probes/cuda/injection.c,$(wildcard probes/cuda/*.c))
# What the two callback sources share.
DECODER_OBJECTS := $(call probe_objects,$(DECODER_SOURCES) probes/cuda/injection.c probes/provoke/*.c src/base/*.c \
                   src/protocol/control.c)

$(SHIM): $(call probe_objects,$(SHIM_SOURCES))
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(PROBE_LINK) $^ -pthread -ldl -o $@

$(CUPTI_PROBE): $(call probe_objects,probes/cuda/cupti.c src/protocol/cupti_library.c) $(DECODER_OBJECTS) $(SHIM)
	@echo "  link  $@"
	@$(PROBE_LINK) $^ -Wl,-rpath,'$$ORIGIN' -pthread -ldl -o $@

# The copies get names of their own, so that the target is never handed one in place of its own library.
$(UNWINDER): $(LIBUNWIND)
	@mkdir -p $(@D)
	@install -m 644 $< $@
	@$(DEPS_BIN)/patchelf --set-soname $(@F) $@
	@$(DEPS_BIN)/patchelf --set-rpath '$$ORIGIN' $@
	@$(if $(LIBLZMA),$(DEPS_BIN)/patchelf --replace-needed liblzma.so.5 libstreamsan-lzma.so $@)

$(PROBE_DIR)/libstreamsan-lzma.so: $(LIBLZMA)
	@mkdir -p $(@D)
	@install -m 644 $< $@
	@$(DEPS_BIN)/patchelf --set-soname $(@F) $@

# The measuring probe needs nvcc and the Sanitizer API's headers. Without either, all else is built as usual.
SANITIZER_PROBE := $(PROBE_DIR)/libstreamsan-sanitizer.so
SANITIZER_CODE := $(BUILD)/obj/measure

$(DEPS)/sanitizer.mk: .make/sanitizer.sh
	@CUDA_HOME='$(CUDA_HOME)' .make/sanitizer.sh $(DEPS)

ifneq ($(and $(NVCC),$(CUPTI_HEADER),$(DEPS_BIN)),)
include $(DEPS)/sanitizer.mk
endif

ifneq ($(SANITIZER_INCLUDE),)
PROBES += $(SANITIZER_PROBE)
# Last in the search, as the folder has its own copies of CUPTI's generated headers.
SANITIZER_CFLAGS := -idirafter $(SANITIZER_INCLUDE) -I$(SANITIZER_CODE)
TIDY_CFLAGS += $(SANITIZER_CFLAGS)
SANITIZER_OBJECTS := $(call probe_objects,probes/measure/*.c probes/measure/*.S)
$(SANITIZER_OBJECTS): PROBE_COMPILE += $(SANITIZER_CFLAGS)
$(BUILD)/obj/pic/probes/measure/device_code.o: PROBE_COMPILE += -Wa,-I$(SANITIZER_CODE)
$(BUILD)/obj/pic/probes/measure/device_code.o: $(SANITIZER_CODE)/patches.fatbin $(SANITIZER_CODE)/harvest.fatbin
$(BUILD)/obj/pic/probes/measure/inject.o $(BUILD)/tidy/probes/measure/inject.c.ok: \
    $(SANITIZER_CODE)/sanitizer_calls.inc

$(SANITIZER_CODE)/sanitizer_calls.inc: $(SANITIZER_INCLUDE)/sanitizer_driver_cbid.h
	@mkdir -p $(@D)
	@sed -n 's/^ *SANITIZER_CBID_DRIVER_API_\(cu[A-Za-z0-9_]*\) *= *\([0-9]*\),.*/[\2] = "\1",/p' $< >$@

# A patch cannot be compiled as it loads, so it has machine code for every GPU that nvcc knows.
PATCH_TARGETS ?= $(shell $(NVCC) --list-gpu-code)
DEVICE_FLAGS_patches = --compile-as-tools-patch -I$(SANITIZER_INCLUDE) \
                       $(foreach code,$(PATCH_TARGETS),-gencode arch=$(code:sm_%=compute_%),code=$(code))
DEVICE_FLAGS_harvest = -arch=all-major

$(SANITIZER_CODE)/%.fatbin: probes/measure/%.cu probes/measure/layout.h
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -Isrc -Iprobes -Wno-deprecated-gpu-targets $(if $(WERROR),-Werror all-warnings) $(DEVICE_FLAGS_$*) \
	    -fatbin $< -o $@

$(SANITIZER_PROBE): $(SANITIZER_OBJECTS) $(DECODER_OBJECTS) $(SHIM)
	@echo "  link  $@"
	@$(PROBE_LINK) $^ -Wl,-rpath,'$$ORIGIN' -pthread -ldl -o $@
endif
