// app [LIBRARY [rowless]]: clears a buffer on one stream while the stand-in for cuRAND fills it on another.
// It is built with the library linked in, and without; then it opens the one given, twice, and asks it for its
// functions.
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

#include "random.h"

#ifdef LINKED
#define FUNCTION(name) (name)
#else
#define FUNCTION(name) ((__typeof__(name) *)dlsym(library, #name))
#endif

int main(int argc, char **argv) {
    CUstream one, other;
    CUdeviceptr buffer;
    void *generator, *library = NULL;
    if (cuInit(0) || cuStreamCreate(&one, 1) || cuStreamCreate(&other, 1) || cuMemAlloc(&buffer, 1024))
        return 1;
    cuMemsetD8Async(buffer + 512, 0, 4, one);
    if (argc == 1 && !dlsym(RTLD_DEFAULT, "curandGenerateNormal")) {
        puts("no library");
        return 0;
    }
    if (argc > 1 && (dlclose(dlopen(argv[1], RTLD_NOW)) || !(library = dlopen(argv[1], RTLD_LAZY))))
        return 2;
    if (FUNCTION(curandCreateGenerator)(&generator, PSEUDORANDOM) || FUNCTION(curandSetStream)(generator, other))
        return 3;
    if (argc > 2)
        return FUNCTION(curandGenerateWithoutRow)((float *)buffer);
    return FUNCTION(curandGenerateNormal)(generator, (float *)buffer, 256, MEAN, DEVIATION);
}
