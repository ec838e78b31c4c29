# stacks: a program whose every call is a frame.

TEST_NEEDS += $(BUILD)/tests/stacks/paths

$(BUILD)/tests/stacks/paths: tests/cli/stacks/paths.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$(CC) $(GUARD_COMPILE) -O0 $(filter %.c,$^) $(GUARD_LINK) -o $@
