// Many threads drive the decoders, the stack table and the channel at once, for ThreadSanitizer.
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "cuda/decode.h"
#include "cuda/decoders.h"

enum { THREADS = 6, TURNS = 2000, PAGE = 4096 };
#define CONTEXT ((CUcontext)0x100)

static CUresult one_pointer(CUfunction function, size_t index, size_t *offset, size_t *size) {
    *offset = 0;
    *size = sizeof(void *);
    return function && index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void call(const char *name, const void *parameters) {
    struct bound_call bound;
    if (decode_bind(name, &bound)) {
        decode_enter(&bound, parameters, CONTEXT);
        decode_exit(CONTEXT, CUDA_SUCCESS);
    }
}

#define CALL(name, ...) call(#name, &(name##_params){__VA_ARGS__})

static void do_nothing(void *unused) {
    (void)unused;
}

static void *work(void *handle) {
    CUstream stream = handle;
    void *pinned = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CALL(cuMemHostAlloc, &pinned, PAGE, 0);
    for (uintptr_t turn = 0; turn < TURNS; turn++) {
        CUmodule module = (CUmodule)((uintptr_t)handle + turn % 3);
        cuLaunchHostFunc_params function = {stream, do_nothing, NULL};
        CALL(cuModuleLoadData, &module, "not PTX");
        CALL(cuLaunchKernel, (CUfunction)(0x500 + turn % 7), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&pinned}, NULL);
        call("cuLaunchHostFunc", &function);
        function.fn(function.userData);
        CALL(cuStreamSynchronize, stream);
        CALL(cuModuleUnload, module);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    if (!streamsan_start())
        return 1;
    driver.function_parameter = one_pointer;
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)(0x1000 * (i + 1)));
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("done");
    return 0;
}
