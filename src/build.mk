COMMAND := $(BUILD)/bin/streamsan
STAGES := $(BUILD)/obj/stages.a
SOURCES := $(sort $(shell find src -name '*.c'))
STAGE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out src/cli/main.c,$(SOURCES)))

$(BUILD)/obj/src/%.o: src/%.c
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) $(SANITIZER) -c $< -o $@

$(STAGES): $(STAGE_OBJECTS)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(COMMAND): $(BUILD)/obj/src/cli/main.o $(STAGES)
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $^ $(COMMAND_LIBS) -pthread -ldl -o $@

# These embed a file.
$(BUILD)/obj/src/report/manual.o: man/streamsan-hazards.7
$(BUILD)/obj/src/gate/suppressions.o: src/gate/built-in.supp
