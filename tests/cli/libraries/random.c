// Our own stand-in for cuRAND, whose kernel comes from the stand-in driver. It is built under that library's name.
#include <cuda.h>

#include "random.h"

static CUstream stream;

static int generate(float *output) {
    static const char image[64] = "no code";
    CUmodule module;
    cuModuleLoadData(&module, image);
    return cuLaunchKernel((CUfunction)module, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&output}, NULL);
}

int curandCreateGenerator(void **generator, int type) {
    *generator = &stream;
    return type != PSEUDORANDOM;
}

int curandSetStream(void *generator, void *chosen) {
    *(CUstream *)generator = chosen;
    return 0;
}

// Fails unless its floating-point arguments arrive intact.
int curandGenerateNormal(void *generator, float *output, size_t count, float mean, float deviation) {
    return generator != &stream || !count || mean != MEAN || deviation != DEVIATION || generate(output);
}

int curandGenerateWithoutRow(float *output) {
    return generate(output) != 0;
}
