# `make test`, and its cmocka programs: each tests/unit/NAME_test.c and tests/unit/kernels/NAME_test.c is one.
.PHONY: test fuzz-kernels fuzz-listings kernel-seed

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
KERNEL_TESTS := $(patsubst tests/unit/kernels/%.c,$(BUILD)/tests/kernel_%,$(wildcard tests/unit/kernels/*_test.c))
UNIT_TESTS += $(KERNEL_TESTS)
TEST_OBJ := $(BUILD)/obj/tests

# A build with sanitizers is not for shipping, so it has no tarball to test.
CLI_TESTS := $(filter-out $(if $(SANITIZE),%/tarball.bats),$(sort $(wildcard tests/cli/*.bats)))

# Those that launch the kernels of tests/unit/kernels/twins.cu.
TWINS_TESTS := $(patsubst %,$(BUILD)/tests/%_test,emulation deferral pools pointer_tables signalling)

# The programs that this machine cannot build. The runner counts each as a skip.
UNBUILT_TESTS := $(if $(NVCC),,$(KERNEL_TESTS) $(TWINS_TESTS)) $(if $(CUPTI_HEADER),,$(BUILD)/tests/decoders_test)

# Only the command line chooses: the environment may have a TESTS of its own.
TESTS :=
tests_named = $(filter $(BUILD)/tests/$1_test tests/cli/$1.bats,$(UNIT_TESTS) $(CLI_TESTS))
CHOSEN_TESTS := $(if $(TESTS),$(foreach name,$(TESTS),$(or $(call tests_named,$(name)),$(error no test '$(name)'))), \
                $(UNIT_TESTS) $(CLI_TESTS))
RUNNABLE_TESTS := $(filter-out $(UNBUILT_TESTS),$(CHOSEN_TESTS))

# $(call link_with_stages,LIBRARIES)
define link_with_stages
@mkdir -p $(@D)
@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(COMMAND_LIBS) $1 -pthread -ldl -o $@
endef

$(TEST_OBJ)/%.o: tests/%.c
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) -Iprobes -Itests $(CUDA_CFLAGS) $(SANITIZER) -c $< -o $@

SUPPORT := $(BUILD)/obj/support.a
$(SUPPORT): $(patsubst tests/%.c,$(TEST_OBJ)/%.o,$(filter-out %/captured_shim.c,$(wildcard tests/support/*.c)))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/tests/%_test: $(TEST_OBJ)/unit/%_test.o $(SUPPORT) $(STAGES)
	$(call link_with_stages,$(CMOCKA_LIBS))

include tests/cli/build.mk

test: $(NVDISASM_NEEDS)
test: all $(RUNNABLE_TESTS) $(if $(filter %.bats,$(CHOSEN_TESTS)),$(TEST_NEEDS)) ## run every test that needs no GPU (TESTS)
	@BUILD='$(abspath $(BUILD))' BATS='$(BATS)' BATS_LIB_PATH='$(BATS_LIB_PATH)' NVCC='$(NVCC)' \
	    PATH='$(DEPS_BIN)':"$$PATH" SKIPS='$(SKIPS)' $(NVDISASM_ENVIRONMENT) tests/run.sh $(RUNNABLE_TESTS) \
	    $(foreach name,$(notdir $(filter $(UNBUILT_TESTS),$(CHOSEN_TESTS))),'--skip=$(name): no CUDA toolkit')

# Parts of the probes, linked into a test.

$(BUILD)/obj/probes/%.o: probes/%.c
	@mkdir -p $(@D)
	@$(COMPILE) -Iprobes $(CUDA_CFLAGS) $(SANITIZER) -c $< -o $@

$(BUILD)/tests/decoders_test: $(TEST_OBJ)/support/captured_shim.o \
    $(patsubst %.c,$(BUILD)/obj/%.o,$(DECODER_SOURCES) probes/runtime/loaded.c)

LIBRARY_ROWS := $(TEST_OBJ)/support/captured_shim.o \
                $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/hooks.c,$(wildcard probes/host/libraries/*.c)))
$(BUILD)/tests/library_rows_test: $(LIBRARY_ROWS) | $(if $(NVCC),$(BUILD)/tests/library_headers.i)

$(BUILD)/tests/library_headers.i: tests/support/library_headers.hh
	@mkdir -p $(@D)
	@$(NVCC) -E -x c++ -Xcompiler -P $< | tr -s ' \n' ' ' | sed 's/ (/(/g' >$@

# One architecture of each generation that this nvcc knows.
CUBIN_TARGETS := $(if $(NVCC),$(filter sm_75 sm_80 sm_90 sm_100 sm_120,$(shell $(NVCC) --list-gpu-code)))
$(BUILD)/tests/measuring_probe_test.%.cubin: tests/unit/kernels/instructions.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=$* -cubin $< -o $@

$(BUILD)/tests/measuring_probe_test: $(patsubst %,$(BUILD)/obj/probes/measure/%.o,folding selection machine_code) \
                                     $(TEST_OBJ)/support/captured_shim.o \
                                     $(addprefix $(BUILD)/obj/probes/,cuda/closed.o runtime/loaded.o) \
                                     | $(CUBIN_TARGETS:%=$(BUILD)/tests/measuring_probe_test.%.cubin)

DISASSEMBLED_TARGETS := $(if $(NVCC),$(filter sm_80 sm_86 sm_89 sm_90a sm_100a sm_103a sm_120a sm_121a, \
                        $(foreach target,$(shell $(NVCC) --list-gpu-code),$(target) $(target)a)))
$(BUILD)/tests/disassembler_test.%.cubin: tests/unit/kernels/sample.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=$* -cubin $< -o $@

$(BUILD)/tests/disassembler_test: | $(DISASSEMBLED_TARGETS:%=$(BUILD)/tests/disassembler_test.%.cubin)

# Compiled kernels, for the tests in tests/unit/kernels.

KERNELS := $(BUILD)/tests/kernels
KERNEL_CORPUS := $(wildcard $(addprefix tests/unit/kernels/,corpus/*.cuh case.cuh case.h)) $(KERNELS)/generated.cuh
KERNEL_PTX_ONLY := -std=c++17 -Itests -I$(KERNELS) -gencode arch=compute_90,code=compute_90 -fatbin
KERNEL_SEED ?= 1

$(KERNELS)/generate: $(TEST_OBJ)/unit/kernels/generate.o $(STAGES)
	$(call link_with_stages)

$(KERNELS)/generated-$(KERNEL_SEED).cuh: $(TEST_OBJ)/unit/kernels/generate.o | $(KERNELS)/generate
	@$(KERNELS)/generate $(KERNEL_SEED) >$@

# The name that the corpus includes changes its contents only when the seed does.
$(KERNELS)/generated.cuh: $(KERNELS)/generated-$(KERNEL_SEED).cuh kernel-seed
	@cmp -s $< $@ || cp $< $@

$(KERNELS)/corpus.fatbin $(KERNELS)/corpus-debug.fatbin $(KERNELS)/corpus-sass.fatbin $(KERNELS)/on_host.o: $(KERNEL_CORPUS)

# Machine code alone, for each architecture whose instructions we know and this nvcc does too.
EMULATED_TARGETS := $(if $(NVCC),$(filter sm_80 sm_86 sm_89 sm_90 sm_100 sm_120,$(shell $(NVCC) --list-gpu-code)))
$(KERNELS)/%-sass.fatbin: tests/unit/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  nvcc  $< (machine code)"
	@$(NVCC) -std=c++17 -Itests -I$(KERNELS) -fatbin --threads 0 -Xfatbin -compress-all \
	    $(foreach target,$(EMULATED_TARGETS),-gencode arch=$(target:sm_%=compute_%),code=$(target)) $< -o $@

$(KERNELS)/%.fatbin: tests/unit/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) $(KERNEL_PTX_ONLY) $(if $(filter corpus,$*),,-lineinfo) $< -o $@

$(KERNELS)/%-debug.fatbin: tests/unit/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  nvcc  $< (-G)"
	@$(NVCC) $(KERNEL_PTX_ONLY) -G $< -o $@

# The compiler's thread sanitiser reports each access; recorder.c takes the place of its runtime.
$(KERNELS)/on_host.o: tests/unit/kernels/on_host.cc
	@echo "  c++   $<"
	@$(CXX) -std=c++17 -O0 -fsanitize=thread -fno-exceptions -fwrapv -Itests -I$(KERNELS) -c $< -o $@

KERNEL_FORMS := zstd lz4 plain several relocatable machine-code machine-code-lines older
KERNEL_SAMPLES := $(KERNEL_FORMS:%=$(KERNELS)/sample.%.fatbin) $(KERNELS)/sample.cubin $(KERNELS)/sample.ptx
KERNEL_FLAGS_zstd := -arch=sm_90 -lineinfo
KERNEL_FLAGS_lz4 := -arch=sm_90 -compress-mode=speed
KERNEL_FLAGS_plain := -arch=sm_90 --no-compress
KERNEL_FLAGS_several := -gencode 'arch=compute_80,code=[sm_80,compute_80]' -gencode arch=compute_90,code=compute_90 \
                        -gencode 'arch=compute_90a,code=[sm_90a,compute_90a]'
KERNEL_FLAGS_relocatable := -arch=sm_90 -rdc=true -Xfatbin -compress-all
KERNEL_FLAGS_machine-code := -gencode arch=compute_90,code=sm_90
KERNEL_FLAGS_machine-code-lines := -gencode arch=compute_90,code=sm_90 -lineinfo -Xfatbin -compress-all
KERNEL_FLAGS_older := -gencode arch=compute_80,code=compute_80 -gencode arch=compute_90,code=sm_90

$(KERNELS)/sample.%.fatbin: tests/unit/kernels/sample.cu
	@mkdir -p $(@D)
	@$(NVCC) $(KERNEL_FLAGS_$*) -fatbin $< -o $@

$(KERNELS)/sample.cubin $(KERNELS)/sample.ptx: $(KERNELS)/sample.%: tests/unit/kernels/sample.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=sm_90 -lineinfo -$* $< -o $@

$(BUILD)/tests/kernel_corpus_test: $(KERNELS)/on_host.o $(TEST_OBJ)/unit/kernels/recorder.o \
                                   | $(KERNELS)/corpus.fatbin $(KERNELS)/corpus-debug.fatbin
$(BUILD)/tests/kernel_sass_corpus_test: $(KERNELS)/on_host.o $(TEST_OBJ)/unit/kernels/recorder.o \
                                        | $(KERNELS)/corpus-sass.fatbin
$(KERNELS)/features-sass.fatbin: EMULATED_TARGETS := $(filter-out sm_8%,$(EMULATED_TARGETS))
$(BUILD)/tests/kernel_sass_features_test: | $(KERNELS)/features-sass.fatbin
$(BUILD)/tests/kernel_features_test: | $(addprefix $(KERNELS)/,features.fatbin features-debug.fatbin libraries.fatbin)
$(BUILD)/tests/kernel_containers_test: | $(KERNEL_SAMPLES) $(KERNELS)/features.fatbin $(KERNELS)/features-debug.fatbin

$(TWINS_TESTS): $(TEST_OBJ)/unit/kernels/built.o | $(KERNELS)/twins.fatbin $(KERNELS)/twins-sass.fatbin

$(KERNEL_TESTS): $(BUILD)/tests/kernel_%: $(TEST_OBJ)/unit/kernels/%.o $(TEST_OBJ)/unit/kernels/built.o $(STAGES)
	$(call link_with_stages,$(CMOCKA_LIBS))

# clang's check of pointer arithmetic takes the end of an empty array for a fault.
FUZZ_SECONDS ?= 60
$(KERNELS)/fuzz $(KERNELS)/fuzz_listings: $(KERNELS)/%: tests/unit/kernels/%.c $(filter src/base/% src/kernel/%,$(SOURCES))
	@mkdir -p $(@D)
	@clang $(LANGUAGE) -Itests -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all \
	    $^ $(COMMAND_LIBS) -o $@

fuzz-kernels: $(KERNELS)/fuzz $(KERNEL_SAMPLES)
	@mkdir -p $(KERNELS)/fuzzed
	@cp $(KERNEL_SAMPLES) $(KERNELS)/fuzzed
	$(KERNELS)/fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(KERNELS)/ $(KERNELS)/fuzzed

# Its seeds are the listings of the features' kernels.
fuzz-listings: $(KERNELS)/fuzz_listings $(BUILD)/tests/kernel_sass_features_test $(NVDISASM_NEEDS)
	@mkdir -p $(KERNELS)/fuzzed-listings
	@BUILD='$(BUILD)' SHOW_LISTINGS=1 $(NVDISASM_ENVIRONMENT) $(word 2,$^) 2>/dev/null | awk '/, sm_[0-9]+:$$/ { close(seed); \
	    seed = "$(KERNELS)/fuzzed-listings/" $$1 $$2 } sub(/^ *\/\*[0-9a-f]+\*\/ */, "") { print >seed }'
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=30 -artifact_prefix=$(KERNELS)/ $(KERNELS)/fuzzed-listings
