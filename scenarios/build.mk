.PHONY: scenarios test-gpu traces run demo

# -arch=native embeds no PTX, and starts the driver once per file, so the GPU is asked once for its own sm_NN.
NATIVE_ARCH = $(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
                           sed -n '1s/^\([0-9]*\)\.\([0-9]\)$$/sm_\1\2/p'),sm_90)
GPU_ARCH ?= $(eval GPU_ARCH := $(NATIVE_ARCH))$(GPU_ARCH)
JOBS ?= $(shell nproc)
RESULTS ?= $(BUILD)/gpu
TRACES ?= tests/traces

# scenarios/PATH.cu becomes $(SCENARIO_BIN)/VARIANT/PATH. A subfolder's build.mk may add prerequisites to that target,
# or its own rule for it, and add to SCENARIO_NEEDS what must be built before any run.
SCENARIO_BIN := $(BUILD)/scenarios
SCENARIO_OBJ := $(BUILD)/obj/scenarios
SCENARIO_HEADERS := $(wildcard scenarios/*.h scenarios/*/*.h)
SCENARIO_NEEDS :=

# These two are for recipes whose stem is a scenario's PATH.
scenario_header = $(shell sed -n 's|^// $1: *||p' scenarios/$*.cu)
SCENARIO_NVCC = $(NVCC) -arch=$(GPU_ARCH) $(addprefix -ccbin ,$(call scenario_header,compiler))

define compile_scenario
@mkdir -p $(@D)
@echo "  nvcc  $< $1"
@$(SCENARIO_NVCC) -g -lineinfo -Iscenarios -Xcompiler -Wall,-Wextra,'-fdebug-prefix-map=$(CURDIR)=.' $1 \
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

$(SCENARIO_BIN)/static/%: $(SCENARIO_OBJ)/legacy/%.o
	$(call link_scenario,static)

$(SCENARIO_BIN)/shared/%: $(SCENARIO_OBJ)/legacy/%.o
	$(call link_scenario,shared)

$(SCENARIO_BIN)/per-thread/%: $(SCENARIO_OBJ)/per-thread/%.o
	$(call link_scenario,static)

include $(wildcard scenarios/*/build.mk)

# The scripts call make again for the programs, once they know which of them this machine can build.
SCENARIO_TOOL := $(if $(STREAMSAN),,all)
SCENARIO_ENV = STREAMSAN='$(or $(STREAMSAN),$(COMMAND))' BUILD='$(BUILD)' NVCC='$(NVCC)' MAKE='$(MAKE)' \
               JOBS='$(JOBS)' RESULTS='$(RESULTS)' TRACES='$(TRACES)' SCENARIOS='$(SCENARIOS)' \
               VARIANTS='$(VARIANTS)' $(if $(DEPS_BIN),PATH='$(DEPS_BIN)':"$$PATH")

scenarios: $(SCENARIO_NEEDS) ## only build the scenarios (SCENARIOS, VARIANTS, GPU_ARCH)
	@$(SCENARIO_ENV) tests/gpu/suite.sh build

test-gpu: $(SCENARIO_TOOL) $(SCENARIO_NEEDS) ## run the scenarios live (SCENARIOS, VARIANTS, STREAMSAN, JOBS)
	@$(SCENARIO_ENV) tests/gpu/suite.sh test

traces: $(SCENARIO_TOOL) $(SCENARIO_NEEDS) ## record tests/traces afresh on a GPU
	@$(SCENARIO_ENV) tests/gpu/suite.sh record

run: $(SCENARIO_TOOL) $(SCENARIO_NEEDS) ## show SCENARIO alone, under the tracer, and fixed
	@$(SCENARIO_ENV) tests/gpu/show.sh '$(SCENARIO)'

demo: $(SCENARIO_TOOL) ## find one bug: live on a GPU, or else in a recorded trace
	@$(SCENARIO_ENV) tests/gpu/demo.sh
