PROBE_DIR := $(BUILD)/lib/streamsan
SHIM := $(PROBE_DIR)/libstreamsan-shim.so
CUPTI_PROBE := $(PROBE_DIR)/libstreamsan-cupti.so
UNWINDER := $(PROBE_DIR)/libstreamsan-unwind.so
UNWINDER_LZMA := $(if $(LIBLZMA),$(PROBE_DIR)/libstreamsan-lzma.so)
PROBES := $(SHIM) $(UNWINDER) $(UNWINDER_LZMA) $(if $(CUPTI_HEADER),$(CUPTI_PROBE))

# Probes live in programs that were built without sanitizers, so they never get SANITIZE.
probe_objects = $(patsubst %,$(BUILD)/obj/pic/%.o,$(basename $(wildcard $(1))))
PROBE_COMPILE = $(COMPILE) -Iprobes $(CUDA_CFLAGS) -fPIC -fvisibility=hidden -ffunction-sections
PROBE_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,-z,defs,-z,nodelete,-z,now,--gc-sections

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc    $< (probe)"
	@$(PROBE_COMPILE) -c $< -o $@

$(BUILD)/obj/pic/%.o: %.S
	@mkdir -p $(@D)
	@$(PROBE_COMPILE) -c $< -o $@

# A folder under probes/ with its own build.mk may add to these.
SHIM_SOURCES := probes/shim/*.c src/base/*.c src/order/*.c
SHIM_LIBS := -pthread -ldl
include $(wildcard probes/*/build.mk)

$(SHIM): $(call probe_objects,$(SHIM_SOURCES))
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(PROBE_LINK) $^ $(SHIM_LIBS) -o $@

$(CUPTI_PROBE): $(call probe_objects,probes/cupti/*.c probes/decode/*.c src/live/cupti_library.c src/base/*.c) $(SHIM)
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
