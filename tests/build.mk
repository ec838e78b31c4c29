.PHONY: test

# tests/unit/NAME_test.c is a cmocka program. A folder under tests/ adds rules, and TEST_NEEDS, in its own build.mk.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
TEST_NEEDS :=
include $(wildcard tests/*/build.mk)

$(BUILD)/obj/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) -Iprobes -Itests $(CUDA_CFLAGS) $(SANITIZER) -c $< -o $@

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $(filter %.o,$^) $(STAGES) $(COMMAND_LIBS) $(CMOCKA_LIBS) \
	    -pthread -ldl -o $@

test: all $(UNIT_TESTS) $(TEST_NEEDS) ## run every test that needs no GPU
	@BUILD='$(abspath $(BUILD))' BATS='$(BATS)' BATS_LIB_PATH='$(BATS_LIB_PATH)' NVCC='$(NVCC)' \
	    PATH='$(DEPS_BIN)':"$$PATH" tests/run.sh $(UNIT_TESTS)
