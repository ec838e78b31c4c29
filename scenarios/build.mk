# How a scenario is compiled, and the StarPU that some of them need.
.PHONY: starpu

# -arch=native embeds no PTX, and starts the driver once per file, so the GPU is asked once for its own sm_NN.
NATIVE_ARCH = $(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
                           sed -n '1s/^\([0-9]*\)\.\([0-9]\)$$/sm_\1\2/p'),sm_90)
GPU_ARCH ?= $(eval GPU_ARCH := $(NATIVE_ARCH))$(GPU_ARCH)

# scenarios/PATH.cu becomes $(SCENARIO_BIN)/VARIANT/PATH.
SCENARIO_BIN := $(BUILD)/scenarios
SCENARIO_OBJ := $(BUILD)/obj/scenarios
SCENARIO_HEADERS := $(wildcard scenarios/*.h scenarios/*/*.h)

# The machine-code variant is built as releases are. -lineinfo would put the PTX back, inside the cubin.
MACHINE_CODE_TARGET = -gencode arch=$(GPU_ARCH:sm_%=compute_%),code=$(GPU_ARCH)
is_machine_code = $(filter $(SCENARIO_OBJ)/machine-code/% $(SCENARIO_BIN)/machine-code/%,$@)
SCENARIO_TARGET = $(if $(is_machine_code),$(MACHINE_CODE_TARGET),-arch=$(GPU_ARCH))

# These two are for recipes whose stem is a scenario's PATH.
scenario_header = $(shell sed -n 's|^// $1: *||p' scenarios/$*.cu)
SCENARIO_NVCC = $(NVCC) $(SCENARIO_TARGET) $(addprefix -ccbin ,$(call scenario_header,compiler))

define compile_scenario
@mkdir -p $(@D)
@echo "  nvcc  $< $1"
@$(SCENARIO_NVCC) -g $(if $(is_machine_code),,-lineinfo) -Iscenarios $1 \
    -Xcompiler -Wall,-Wextra,'-fdebug-prefix-map=$(CURDIR)=.' \
    $(call scenario_header,flags) $(SCENARIO_FLAGS) -c $< -o $@
endef

# The device link is most of the cost of linking, and only relocatable device code needs it.
define link_scenario
@mkdir -p $(@D)
@$(SCENARIO_NVCC) -cudart $1 $(if $(findstring -rdc,$(call scenario_header,flags)),,--no-device-link) \
    $(filter %.o,$^) -L$(CUDA_HOME)/lib64/stubs -Xlinker -rpath,$(CUDA_HOME)/lib64 \
    $(call scenario_header,flags) $(SCENARIO_FLAGS) -lpthread -o $@
endef

$(SCENARIO_OBJ)/legacy/%.o: scenarios/%.cu $(SCENARIO_HEADERS)
	$(call compile_scenario)

$(SCENARIO_OBJ)/per-thread/%.o: scenarios/%.cu $(SCENARIO_HEADERS)
	$(call compile_scenario,--default-stream per-thread)

$(SCENARIO_OBJ)/machine-code/%.o: scenarios/%.cu $(SCENARIO_HEADERS)
	$(call compile_scenario)

$(SCENARIO_BIN)/static/%: $(SCENARIO_OBJ)/legacy/%.o
	$(call link_scenario,static)

$(SCENARIO_BIN)/shared/%: $(SCENARIO_OBJ)/legacy/%.o
	$(call link_scenario,shared)

$(SCENARIO_BIN)/per-thread/%: $(SCENARIO_OBJ)/per-thread/%.o
	$(call link_scenario,static)

$(SCENARIO_BIN)/machine-code/%: $(SCENARIO_OBJ)/machine-code/%.o
	$(call link_scenario,static)

# Each scenario in starpu-1.3 is the one of the same name beside that folder, built against the older series.
STARPU_TWINS := $(patsubst scenarios/codelets/starpu-1.3/%-1.3.cu,%,$(wildcard scenarios/codelets/starpu-1.3/*.cu))
$(STARPU_TWINS:%=$(SCENARIO_OBJ)/legacy/codelets/starpu-1.3/%-1.3.o): $(STARPU_TWINS:%=scenarios/codelets/%.cu)

export STARPU_DIR ?= build/starpu
STARPU_SERIES := 1.3 1.4
STARPU_EXAMPLES := basic_examples/vector_scal basic_examples/block basic_examples/variable incrementer/incrementer \
                   filters/fblock spmv/spmv

# No prerequisites: the build takes minutes, and a tree that was copied to a GPU machine must count as up to date.
$(STARPU_DIR)/%/built:
	+@CUDA_HOME='$(CUDA_HOME)' PATH='$(DEPS_BIN)':"$$PATH" .make/starpu.sh $* $(@D) $(STARPU_EXAMPLES)
	@touch $@

starpu: $(STARPU_SERIES:%=$(STARPU_DIR)/%/built)
