SHIM_SOURCES += probes/codelets/*.c probes/codelets/*.S

# The command's half of --codelet, src/codelets, decodes instructions with Capstone.
ifeq ($(STREAMSAN)$(filter clean help,$(MAKECMDGOALS)),)
include $(DEPS)/capstone.mk
endif
$(DEPS)/capstone.mk: .make/capstone.sh | $(DEPS)/config.mk
	@CC='$(CC)' .make/capstone.sh $(DEPS) >$@
