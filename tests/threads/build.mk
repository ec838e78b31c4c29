# The probes' code in one program, under ThreadSanitizer. Parts that interpose on libc would displace its own hooks.
ifneq ($(and $(CUPTI_HEADER),$(filter /%,$(shell $(CC) -print-file-name=libtsan.so))),)
TEST_NEEDS += $(BUILD)/tests/threads/hammer
HAMMERED := tests/threads/hammer.c $(wildcard $(addsuffix /*.c,probes/shim probes/decode probes/python probes/nvtx \
            src/base src/order))

$(BUILD)/obj/tsan/%.o: %.c
	@mkdir -p $(@D)
	@$(COMPILE) -Iprobes $(CUDA_CFLAGS) -O1 -fsanitize=thread -c $< -o $@

$(BUILD)/tests/threads/hammer: $(patsubst %.c,$(BUILD)/obj/tsan/%.o,$(HAMMERED))
	@mkdir -p $(@D)
	@$(CC) -fsanitize=thread $^ -pthread -ldl -o $@
endif
