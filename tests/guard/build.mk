# Programs that play the probe's part: they send made-up records about ordinary memory.
GUARD_TESTS := $(BUILD)/tests/guard
GUARD_COMPILE = $(LANGUAGE) $(WARNINGS) -O1 -g -Iprobes -Itests
GUARD_LINK = $(SHIM) -Wl,-rpath,$(abspath $(PROBE_DIR)) -pthread -ldl
GUARD_COMMON := tests/guard/pretend.c $(wildcard tests/guard/*.h) $(SHIM)
# Debian installs each MPI's compiler under a name of its own as well.
MPI_COMPILERS := $(notdir $(or $(shell command -v mpicc.openmpi; command -v mpicc.mpich; true),$(shell command -v mpicc)))
TEST_NEEDS += $(GUARD_TESTS)/cases $(foreach name,$(MPI_COMPILERS),$(GUARD_TESTS)/$(name)/cases $(GUARD_TESTS)/$(name)/cases.so)
TEST_NEEDS += $(GUARD_TESTS)/load $(if $(filter /%,$(shell $(CC) -print-file-name=libasan.so)),$(GUARD_TESTS)/cases-asan)
TIDY_CFLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(if $(MPI_COMPILERS),$(shell $(firstword $(MPI_COMPILERS)) -show))))

$(GUARD_TESTS)/cases $(GUARD_TESTS)/cases-asan: tests/guard/memory_cases.c tests/guard/process_cases.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$(CC) $(GUARD_COMPILE) $(if $(filter %-asan,$@),-fsanitize=address) $(filter %.c,$^) $(GUARD_LINK) -o $@

$(GUARD_TESTS)/load: tests/guard/load.c
	@mkdir -p $(@D)
	@$(CC) $(GUARD_COMPILE) $< -ldl -o $@

$(GUARD_TESTS)/%/cases: tests/guard/mpi_cases.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$* $(GUARD_COMPILE) $(filter %.c,$^) -Wl,--no-as-needed $(GUARD_LINK) -o $@

$(GUARD_TESTS)/%/cases.so: tests/guard/mpi_cases.c $(GUARD_COMMON)
	@mkdir -p $(@D)
	@$* $(GUARD_COMPILE) -shared -fPIC $(filter %.c,$^) -Wl,--no-as-needed $(GUARD_LINK) -o $@
