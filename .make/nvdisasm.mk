# The nvdisasm that tests run. A goal that needs it depends on NVDISASM_NEEDS and runs under NVDISASM_ENVIRONMENT.
# STREAMSAN_NVDISASM names one of the user's own. Without any it is "none", and the tests that need one skip.
NVDISASM_LINK := $(abspath $(DEPS))/nvdisasm
NVDISASM_NEEDS := $(if $(STREAMSAN_NVDISASM)$(STREAMSAN),,$(NVDISASM_LINK))
NVDISASM_CHOICE := $(or $(STREAMSAN_NVDISASM),$$(realpath -eq '$(NVDISASM_LINK)' || echo none))
NVDISASM_ENVIRONMENT := XDG_CACHE_HOME='$(abspath $(BUILD))/cache' STREAMSAN_NVDISASM="$(NVDISASM_CHOICE)"

$(NVDISASM_LINK):
	@CUDA_HOME='$(CUDA_HOME)' .make/nvdisasm.sh $(DEPS)
