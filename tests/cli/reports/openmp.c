// Every thread of a team makes the same mistake.
#include <cuda.h>
#include <stdio.h>

enum { THREADS = 4, BYTES = 64 };

static void fill_in_parallel(CUdeviceptr memory, CUstream stream) {
#pragma omp parallel for num_threads(THREADS) schedule(static)
    for (CUdeviceptr part = 0; part < THREADS; part++)
        cuMemsetD8Async(memory + part * BYTES, 0, BYTES, stream);
}

int main(void) {
    CUdeviceptr memory;
    CUstream one, other;
    cuInit(0);
    cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&memory, (size_t)THREADS * BYTES);
    for (CUdeviceptr part = 0; part < THREADS; part++)
        cuMemsetD8Async(memory + part * BYTES, 0, BYTES, one);
    fill_in_parallel(memory, other);
    puts("finished");
    return 0;
}
