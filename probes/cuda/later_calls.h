// The parameters of calls that CUDA 13.1 to 13.5 added, so that a build with an older toolkit can follow them too.
#pragma once

#include <cuda.h>

// CUPTI 13.5 numbers its calls below this. The table and the patterns of decode.c were held against all of them.
enum { FIRST_UNREVIEWED_CALL = 877 };

#if CUDA_VERSION >= 12080
struct copy_with_attributes {
    CUdeviceptr dst, src;
    size_t size;
    const CUmemcpyAttributes *attr;
    CUstream hStream;
};

struct copy_3d_with_attributes {
    const CUDA_MEMCPY3D_BATCH_OP *op;
    unsigned long long flags;
    CUstream hStream;
};
#endif
