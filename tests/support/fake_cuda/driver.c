// A stand-in for the driver: it loads the injected probe and makes its callbacks, and does no work.
// Its one kernel takes one pointer.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "subscription.h"

#define DEVICE_MEMORY 0x700000000000ULL

struct fake_subscription fake_subscription;
CUresult fake_unmodelled_call(void);

static void call_back(CUpti_CallbackId id, CUpti_ApiCallbackSite site, const void *parameters, CUresult result) {
    CUpti_CallbackData data = {.callbackSite = site,
                               .functionParams = parameters,
                               .functionReturnValue = &result,
                               .context = (CUcontext)0x1000};
    if (fake_subscription.enabled[id])
        fake_subscription.callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

static CUresult traced(CUpti_CallbackId id, const void *parameters, CUresult result) {
    call_back(id, CUPTI_API_ENTER, parameters, result);
    while (id == CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize && getenv("FAKE_CUDA_STUCK") && sleep(30))
        continue;
    call_back(id, CUPTI_API_EXIT, parameters, result);
    return result;
}

#define TRACED(call, result, ...) traced(CUPTI_DRIVER_TRACE_CBID_##call, &(call##_params){__VA_ARGS__}, result)

CUresult cuInit(unsigned Flags) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *probe = path && !Flags ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(void) = probe ? (int (*)(void))dlsym(probe, "InitializeInjection") : NULL;
    return !path || (start && start()) ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = getenv("FAKE_DRIVER_13_2") ? 13020 : 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR && dev == 0 ? 9 : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    static _Atomic CUdeviceptr next = DEVICE_MEMORY;
    *dptr = atomic_fetch_add(&next, bytesize);
    return TRACED(cuMemAlloc_v2, CUDA_SUCCESS, dptr, bytesize);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    static _Atomic uintptr_t next = 0x2000;
    *phStream = (CUstream)atomic_fetch_add(&next, 0x10);
    return TRACED(cuStreamCreate, CUDA_SUCCESS, phStream, Flags);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    return TRACED(cuMemsetD8Async, CUDA_SUCCESS, dstDevice, uc, N, hStream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount, CUstream hStream) {
    return TRACED(cuMemcpyHtoDAsync_v2, CUDA_SUCCESS, dstDevice, srcHost, ByteCount, hStream);
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
    return TRACED(cuMemcpyDtoD_v2, CUDA_SUCCESS, dstDevice, srcDevice, ByteCount);
}

CUresult cuStreamSynchronize(CUstream hStream) {
    return TRACED(cuStreamSynchronize, CUDA_SUCCESS, hStream);
}

CUresult cuStreamQuery(CUstream hStream) {
    return TRACED(cuStreamQuery, CUDA_ERROR_NOT_READY, hStream);
}

CUresult fake_unmodelled_call(void) {
    return traced(CUPTI_DRIVER_TRACE_CBID_cuGLMapBufferObjectAsync_v2, NULL, CUDA_SUCCESS);
}

// A module's handle is its image, and its function's handle is the same.
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    *module = (CUmodule)image;
    return TRACED(cuModuleLoadData, CUDA_SUCCESS, module, image);
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc) {
    const char *chosen = getenv("FAKE_CUDA_KERNEL");
    *name = chosen ? chosen : "fill";
    return hfunc ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
    *paramOffset = 0;
    *paramSize = sizeof(CUdeviceptr);
    return func && paramIndex == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
    return cuFuncGetParamInfo((CUfunction)kernel, paramIndex, paramOffset, paramSize);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
    return TRACED(cuLaunchKernel, CUDA_SUCCESS, f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                  sharedMemBytes, hStream, kernelParams, extra);
}

// A handle says whose memory it is, and where. Each process that opens one gets an address of its own.
CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr) {
    *pHandle = (CUipcMemHandle){{0}};
    snprintf(pHandle->reserved, sizeof pHandle->reserved, "%d %llx", getpid(), dptr);
    return TRACED(cuIpcGetMemHandle, CUDA_SUCCESS, pHandle, dptr);
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags) {
    *pdptr = DEVICE_MEMORY / 2;
    return TRACED(cuIpcOpenMemHandle_v2, CUDA_SUCCESS, pdptr, handle, Flags);
}

// As with the real driver, every such descriptor is of the same device file.
CUresult cuMemExportToShareableHandle(void *shareableHandle, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType handleType, unsigned long long flags) {
    *(int *)shareableHandle = open("/dev/null", O_RDWR);
    return TRACED(cuMemExportToShareableHandle, CUDA_SUCCESS, shareableHandle, handle, handleType, flags);
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *osHandle,
                                        CUmemAllocationHandleType shHandleType) {
    *handle = (uintptr_t)osHandle + 0x5000;
    return TRACED(cuMemImportFromShareableHandle, CUDA_SUCCESS, handle, osHandle, shHandleType);
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    return TRACED(cuMemMap, CUDA_SUCCESS, ptr, size, offset, handle, flags);
}
