.PHONY: bench-kernels fuzz-kernels

KERNELS := $(BUILD)/tests/kernels
KERNEL_CORPUS := $(wildcard tests/kernels/corpus/*.cuh) tests/kernels/case.cuh tests/kernels/case.h
KERNEL_PTX_ONLY := -std=c++17 -Itests -I$(KERNELS) -gencode arch=compute_90,code=compute_90 -fatbin
KERNEL_SEED ?= 1
KERNEL_TESTS := $(addprefix $(BUILD)/tests/kernel_,corpus_test features_test containers_test)

ifeq ($(NVCC),)
.PHONY: kernels-skipped
TEST_NEEDS += kernels-skipped
kernels-skipped:
	@echo "  skip  the tests on compiled kernels: no nvcc"
else
UNIT_TESTS += $(KERNEL_TESTS)
endif

$(KERNELS)/generate $(KERNELS)/bench: $(KERNELS)/%: $(BUILD)/obj/tests/kernels/%.o $(STAGES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $^ $(COMMAND_LIBS) -pthread -ldl -o $@

$(KERNELS)/generated-$(KERNEL_SEED).cuh: $(BUILD)/obj/tests/kernels/generate.o | $(KERNELS)/generate
	@$(KERNELS)/generate $(KERNEL_SEED) >$@

# The name that the corpus includes changes its contents only when the seed does.
.PHONY: kernel-seed
$(KERNELS)/generated.cuh: $(KERNELS)/generated-$(KERNEL_SEED).cuh kernel-seed
	@cmp -s $< $@ || cp $< $@

$(KERNELS)/corpus.fatbin $(KERNELS)/corpus-debug.fatbin $(KERNELS)/on_host.o: $(KERNEL_CORPUS) $(KERNELS)/generated.cuh

$(KERNELS)/%.fatbin: tests/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  nvcc  $<"
	@$(NVCC) $(KERNEL_PTX_ONLY) $(if $(filter corpus,$*),,-lineinfo) $< -o $@

$(KERNELS)/%-debug.fatbin: tests/kernels/%.cu
	@mkdir -p $(@D)
	@echo "  nvcc  $< (-G)"
	@$(NVCC) $(KERNEL_PTX_ONLY) -G $< -o $@

# The compiler's thread sanitiser reports each access; recorder.c takes the place of its runtime.
$(KERNELS)/on_host.o: tests/kernels/on_host.cc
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

$(KERNELS)/sample.%.fatbin: tests/kernels/sample.cu
	@mkdir -p $(@D)
	@$(NVCC) $(KERNEL_FLAGS_$*) -fatbin $< -o $@

$(KERNELS)/sample.cubin $(KERNELS)/sample.ptx: $(KERNELS)/sample.%: tests/kernels/sample.cu
	@mkdir -p $(@D)
	@$(NVCC) -arch=sm_90 -lineinfo -$* $< -o $@

$(BUILD)/tests/kernel_corpus_test: $(KERNELS)/on_host.o $(BUILD)/obj/tests/kernels/recorder.o \
                                   | $(KERNELS)/corpus.fatbin $(KERNELS)/corpus-debug.fatbin
$(BUILD)/tests/kernel_features_test: | $(addprefix $(KERNELS)/,features.fatbin features-debug.fatbin libraries.fatbin)
$(BUILD)/tests/kernel_containers_test: | $(KERNEL_SAMPLES) $(KERNELS)/features.fatbin $(KERNELS)/features-debug.fatbin

$(KERNEL_TESTS): $(BUILD)/tests/kernel_%: $(BUILD)/obj/tests/kernels/%.o $(BUILD)/obj/tests/kernels/built.o $(STAGES)
	@$(CC) $(CFLAGS) $(SANITIZER) $(LDFLAGS) $(filter %.o,$^) $(STAGES) $(COMMAND_LIBS) $(CMOCKA_LIBS) \
	    -pthread -ldl -o $@

BINARIES ?= $(KERNELS)/corpus.fatbin $(KERNELS)/libraries.fatbin
bench-kernels: $(KERNELS)/bench $(BINARIES) ## time the PTX analysis on the kernels in BINARIES
	@$(KERNELS)/bench $(BINARIES)

FUZZ_SECONDS ?= 60
$(KERNELS)/fuzz: tests/kernels/fuzz.c $(wildcard src/base/*.c src/kernel/*.c src/kernel/*/*.c)
	@mkdir -p $(@D)
	@clang $(LANGUAGE) -Itests -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $^ $(COMMAND_LIBS) -o $@

fuzz-kernels: $(KERNELS)/fuzz $(KERNEL_SAMPLES) ## fuzz the binary and PTX readers (needs clang and libFuzzer)
	@mkdir -p $(KERNELS)/fuzzed
	@cp $(KERNEL_SAMPLES) $(KERNELS)/fuzzed
	$(KERNELS)/fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(KERNELS)/ $(KERNELS)/fuzzed
