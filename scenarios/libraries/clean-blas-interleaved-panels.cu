// expect: clean
// flags: -lcublas
// variants: static
// report: no blind spots
// Streams that do not wait for each other share inputs, and write panels of one matrix whose columns interleave, and
// the two triangles of another.
#include <cublas_v2.h>

#include "library.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int half = N / 2;
    float *ones = new_filled(N * N, 1), *panels = new_filled(N * N), *triangles = new_filled(N * (N + 1));
    cublasHandle_t blas[2];
    for (cublasHandle_t &handle : blas) {
        CHECK(cublasCreate(&handle));
        CHECK(cublasSetStream(handle, new_stream()));
    }
    for (int i = 0; i < 2; i++) {
        CHECK(cublasSgemm(blas[i], CUBLAS_OP_N, CUBLAS_OP_N, half, N, N, &ONE, ones, N, ones, N, &ZERO,
                          panels + i * half, N));
        CHECK(cublasSsyrk(blas[i], i ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, N, N, &ONE, ones,
                          N, &ZERO, triangles + i * N, N));
    }
    return finish(element_of(panels, N * N - 1) == N && element_of(triangles, N) == N);
}
