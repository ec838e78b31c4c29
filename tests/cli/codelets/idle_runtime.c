// Enough of the CUDA runtime for real StarPU to drive a CUDA worker on a machine without a GPU. All work is done at
// once, and the calls with which StarPU ends a task leave a mark.
#include <cuda_runtime_api.h>

#include "cli/codelets/target.h"

enum { MEMORY_SIZE = 1 << 30, STREAM_HANDLE = 0x5000 };

cudaError_t cudaGetDeviceCount(int *count) {
    streamsan_start();
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    (void)device;
    *prop = (struct cudaDeviceProp){.name = "idle", .totalGlobalMem = MEMORY_SIZE, .concurrentKernels = 1};
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    *devPtr = malloc(size);
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    (void)flags;
    return cudaMalloc(pHost, size);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    (void)flags;
    *pStream = (cudaStream_t)STREAM_HANDLE;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    (void)stream;
    mark("StarPU queries");
    return getenv("STREAM_STAYS_BUSY") ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    (void)event, (void)stream;
    mark("StarPU records");
    return cudaSuccess;
}

#define SUCCEEDS(name) int succeeds_##name(void) __asm__(#name) __attribute__((alias("succeed")))

static int succeed(void) {
    return cudaSuccess;
}

SUCCEEDS(cudaSetDevice);
SUCCEEDS(cudaDeviceReset);
SUCCEEDS(cudaDeviceSynchronize);
SUCCEEDS(cudaFree);
SUCCEEDS(cudaFreeHost);
SUCCEEDS(cudaMemset);
SUCCEEDS(cudaMemcpy);
SUCCEEDS(cudaStreamDestroy);
SUCCEEDS(cudaStreamSynchronize);
SUCCEEDS(cudaEventCreateWithFlags);
SUCCEEDS(cudaEventDestroy);
SUCCEEDS(cudaEventQuery);
SUCCEEDS(cudaGetLastError);
