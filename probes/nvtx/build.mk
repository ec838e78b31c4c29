# Without NVTX's headers the shim has no entry point for it, and a program's NVTX calls do nothing.
SHIM_SOURCES += probes/nvtx/names.c probes/nvtx/ranges.c
SHIM_SOURCES += $(if $(and $(CUPTI_HEADER),$(wildcard $(CUDA_HOME)/include/nvtx3/nvToolsExt.h)),probes/nvtx/inject.c)
