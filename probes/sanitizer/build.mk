# The measuring probe needs nvcc and the Sanitizer API's headers. Without either, all else is built as usual.
SANITIZER_PROBE := $(PROBE_DIR)/libstreamsan-sanitizer.so
SANITIZER_CODE := $(BUILD)/obj/sanitizer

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
SANITIZER_OBJECTS := $(call probe_objects,probes/sanitizer/*.c probes/sanitizer/*.S)
$(SANITIZER_OBJECTS): PROBE_COMPILE += $(SANITIZER_CFLAGS) -Wa,-I$(SANITIZER_CODE)
$(BUILD)/obj/pic/probes/sanitizer/device_code.o: $(SANITIZER_CODE)/patches.fatbin $(SANITIZER_CODE)/harvest.fatbin
$(BUILD)/obj/pic/probes/sanitizer/inject.o $(BUILD)/tidy/probes/sanitizer/inject.c.ok: \
    $(SANITIZER_CODE)/sanitizer_calls.inc

$(SANITIZER_CODE)/sanitizer_calls.inc: $(SANITIZER_INCLUDE)/sanitizer_driver_cbid.h
	@mkdir -p $(@D)
	@sed -n 's/^ *SANITIZER_CBID_DRIVER_API_\(cu[A-Za-z0-9_]*\) *= *\([0-9]*\),.*/[\2] = "\1",/p' $< >$@

# A patch cannot be compiled as it loads, so it has machine code for every GPU that nvcc knows.
PATCH_TARGETS ?= $(shell $(NVCC) --list-gpu-code)
DEVICE_FLAGS_patches = --compile-as-tools-patch -I$(SANITIZER_INCLUDE) \
                       $(foreach code,$(PATCH_TARGETS),-gencode arch=$(code:sm_%=compute_%),code=$(code))
DEVICE_FLAGS_harvest = -arch=all-major

$(SANITIZER_CODE)/%.fatbin: probes/sanitizer/%.cu probes/sanitizer/layout.h
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) -Isrc -Iprobes -Wno-deprecated-gpu-targets $(if $(WERROR),-Werror all-warnings) $(DEVICE_FLAGS_$*) \
	    -fatbin $< -o $@

$(SANITIZER_PROBE): $(SANITIZER_OBJECTS) $(call probe_objects,probes/decode/*.c src/base/*.c) $(SHIM)
	@echo "  link  $@"
	@$(PROBE_LINK) $^ -Wl,-rpath,'$$ORIGIN' -pthread -ldl -o $@
endif
