// Streams do no work in the stand-in driver, so a wait on memory blocks its caller, and says for how long.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *pinned;
static CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
    *pctx = (CUcontext)0x1000;
    return hStream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    return ctx ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    *pctx = (CUcontext)0x1000;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

// In any other mode, the real call would void a capture that is open elsewhere.
CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags) {
    if (getenv("FAKE_CUDA_CANNOT_PIN") || capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED || !bytesize || !Flags)
        return CUDA_ERROR_NOT_SUPPORTED;
    pinned = p;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags) {
    *pdptr = (CUdeviceptr)p;
    return p == pinned && !Flags ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr addr, cuuint32_t value, unsigned flags) {
    (void)stream, (void)flags;
    *(volatile cuuint32_t *)addr = value;
    return CUDA_SUCCESS;
}

static long microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr addr, cuuint32_t value, unsigned flags) {
    (void)flags;
    long began = microseconds_now();
    while (*(volatile cuuint32_t *)addr != value) // NOLINT(bugprone-infinite-loop): the probe's thread sets it
        usleep(100);
    printf("held %p for %ld ms\n", (void *)stream, (microseconds_now() - began) / 1000);
    return CUDA_SUCCESS;
}
