#include <cuda.h>
#include <gtest/gtest.h>

static void fill_twice() {
    CUdeviceptr memory;
    CUstream one, other;
    cuInit(0);
    cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&memory, 64);
    cuMemsetD8Async(memory, 0, 64, one);
    cuMemsetD8Async(memory, 0, 64, other);
}

TEST(Pipeline, FillsTwice) {
    fill_twice();
}
