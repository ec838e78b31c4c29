// Every thread of a team makes the same mistake.
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

enum { THREADS = 4, BYTES = 64 };

static void fill_in_parallel(CUdeviceptr memory, CUstream stream) {
#pragma omp parallel for num_threads(THREADS) schedule(static)
    for (CUdeviceptr part = 0; part < THREADS; part++)
        cuMemsetD8Async(memory + part * BYTES, 0, BYTES, stream);
}

static void race_elsewhere(CUstream one, CUstream other) {
    CUdeviceptr memory;
    cuMemAlloc(&memory, (size_t)THREADS * BYTES);
    fill_in_parallel(memory, one);
    fill_in_parallel(memory, other);
}

int main(int argc, char **argv) {
    CUdeviceptr memory;
    CUstream one, other;
    cuInit(0);
    cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&memory, (size_t)THREADS * BYTES);
    for (CUdeviceptr part = 0; part < THREADS; part++)
        cuMemsetD8Async(memory + part * BYTES, 0, BYTES, one);
    fill_in_parallel(memory, other);
    Dl_info runtime;
    if (dladdr(dlsym(RTLD_DEFAULT, "GOMP_parallel"), &runtime))
        printf("%s in %s\n", runtime.dli_sname, runtime.dli_fname);
    if (argc > 1 && *argv[1])
        race_elsewhere(one, other);
    puts("finished");
    return 0;
}
