# Tests that make up their own records.
SCRIPTED := $(addprefix $(BUILD)/tests/,ordering_test findings_test graphs_test oracle_test damage_test confirm_test)
$(SCRIPTED): $(BUILD)/obj/tests/support/script.o

# The decoders' test links them with a stand-in for the shim, and needs the toolkit's headers.
ifneq ($(CUPTI_HEADER),)
$(BUILD)/obj/probes/%.o: probes/%.c
	@mkdir -p $(@D)
	@$(COMPILE) -Iprobes $(CUDA_CFLAGS) $(SANITIZER) -c $< -o $@

$(BUILD)/tests/decoders_test: $(BUILD)/obj/tests/support/captured_shim.o \
    $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard probes/decode/*.c) probes/shim/loaded.c)
else
UNIT_TESTS := $(filter-out %/decoders_test,$(UNIT_TESTS))
endif
