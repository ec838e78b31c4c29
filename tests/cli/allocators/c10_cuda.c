// Stands in for PyTorch's caching allocator. Each exported function is a step that load.c can take.
#include <cuda.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "c10.h"

enum { SEGMENT = 8192, BLOCK = 1024 };

void start(void), race_in_block(void), use_after_return(void), allocate_on_cpu(void), allocate_in_child(void);
void allocate_while_polling(void), clear_segment(void);

static CUdeviceptr segment;

static CUdeviceptr report(int64_t size, int8_t type) {
    report_block((void *)(segment + BLOCK), size, 3, 4, (struct device){type, 5});
    return segment + BLOCK;
}

static CUstream new_stream(void) {
    CUstream stream;
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

void start(void) {
    cuInit(0);
    cuMemAlloc(&segment, SEGMENT);
}

void race_in_block(void) {
    CUdeviceptr block = report(BLOCK, getenv("BLOCKS_ON_CPU") ? DEVICE_CPU : DEVICE_CUDA);
    cuMemsetD8Async(block, 1, BLOCK, new_stream());
    cuMemsetD8Async(block + 16, 2, 16, new_stream());
}

void use_after_return(void) {
    cuMemsetD8Async(report(BLOCK, DEVICE_CUDA), 1, BLOCK, new_stream());
    report(-BLOCK, DEVICE_CUDA);
}

void clear_segment(void) {
    cuMemsetD8Async(segment, 0, SEGMENT, new_stream());
}

void allocate_on_cpu(void) {
    report(BLOCK, DEVICE_CPU);
}

void allocate_in_child(void) {
    if (fork() == 0) {
        report(BLOCK, DEVICE_CUDA);
        _exit(0);
    }
    wait(NULL);
}

void allocate_while_polling(void) {
    CUstream stream = new_stream();
    cuMemsetD8Async(segment, 0, BLOCK, stream);
    for (int turn = 0; turn < 3000 && cuStreamQuery(stream) != CUDA_SUCCESS; turn++) {
        report(BLOCK, DEVICE_CUDA);
        report(-BLOCK, DEVICE_CUDA);
        usleep(10000);
    }
}
