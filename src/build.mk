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

# A record passes through many small functions in several folders, so the command is optimised as one program.
# CFLAGS of the user's own are taken as they are. Tests link the plain objects, which is much quicker.
WHOLE_PROGRAM := $(if $(filter file,$(origin CFLAGS)),$(if $(SANITIZE),,-O3 -flto=auto))

$(BUILD)/obj/whole/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) $(WHOLE_PROGRAM) -c $< -o $@

$(COMMAND): $(if $(WHOLE_PROGRAM),$(SOURCES:%.c=$(BUILD)/obj/whole/%.o),$(BUILD)/obj/src/cli/main.o $(STAGES))
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(CC) $(CFLAGS) $(WHOLE_PROGRAM) $(SANITIZER) $(LDFLAGS) $^ $(COMMAND_LIBS) -pthread -ldl -o $@

# These embed a file.
$(BUILD)/obj/src/report/manual.o $(BUILD)/obj/whole/src/report/manual.o: man/streamsan-hazards.7
$(BUILD)/obj/src/gate/suppressions.o $(BUILD)/obj/whole/src/gate/suppressions.o: src/gate/built-in.supp
