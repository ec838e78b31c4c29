// NVIDIA's closed libraries. Their licences forbid reading their machine code.
#pragma once

// Globs for the names of their files. These have an API that takes a stream, and appear in the stacks of findings.
#define CLOSED_COMPUTE_LIBRARIES                                                                                      \
    "libcublas*", "libcudnn*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*", "libcutensor*", "libnccl*", \
        "libnpp*", "libnvjpeg*", "libnvinfer*", "libnvshmem*"
// How the names of their public functions start.
#define CLOSED_FUNCTION_STARTS \
    "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "cutensor", "nccl", "npp", "nvjpeg", "nvshmem"
#define CLOSED_OTHER_LIBRARIES                                                                                 \
    "libcuda.so*", "libcudart*", "libcudadebugger*", "libnvidia-*", "libnvcuvid*", "libnvoptix*", "libcupti*", \
        "libsanitizer-*", "libcufile*", "libcudss*", "libcudla*", "libcustatevec*", "libcudensitymat*",        \
        "libcupauliprop*", "libcustabilizer*", "libcue_ops*", "libnvblas*", "libnvcomp*", "libnvtiff*",        \
        "libnvimgcodec*", "libmathdx*", "libmyelin*", "libtensorrt_rtx*", "libnvvpi*", "nvshmem_*"

// Linked statically, they show only in their kernels' names: in how the outermost identifier starts, or by a mark
// anywhere in the mangled name. Types that their public headers lend to other kernels, such as curandState, are none.
#define COMMUNICATING_KERNEL_STARTS "nccl", "nvshmem"
#define CLOSED_KERNEL_STARTS                                                                                          \
    COMMUNICATING_KERNEL_STARTS, "cublas", "cudnn", "cufft", "cusolver", "cusparse", "cutensor", "nvjpeg", "nvjet_",  \
        "cask_", "cutlass3x_sm", "maxwell_s", "volta_s", "volta_d", "volta_h", "volta_fp16_", "turing_s", "turing_h", \
        "turing_fp16_", "ampere_s", "ampere_d", "ampere_h", "ampere_fp16_", "ampere_bf16_", "regular_fft",            \
        "vector_fft", "gen_sequenced", "generate_seed_pseudo", "gen_mtgp", "gen_quasi"
#define CLOSED_KERNEL_MARKS \
    "_xmma_", "cublasGemv", "cublasSplitK", "cublasDot", "cudnnTensorStruct", "cutlass_75_", "cutlass_80_"
