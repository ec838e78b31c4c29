// expect: error stream-race
// flags: -lcublas
// variants: static per-thread
// report: vector x of cublasSaxpy
// A cuBLAS handle is left on the default stream, so its kernel reads input that a non-blocking stream has yet to write.
#include <cublas_v2.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    float *x = new_filled(N), *y = new_filled(N), alpha = 2;
    cudaStream_t stream = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    if (!bug)
        CHECK(cublasSetStream(blas, stream));
    CHECK(cublasSaxpy(blas, N, &alpha, x, 1, y, 1));
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, stream>>>();
    fill_all<<<1, N, 0, stream>>>(x, N, 3);          // first
    CHECK(cublasSaxpy(blas, N, &alpha, x, 1, y, 1)); // second
    return finish(element_of(y, N - 1) == 6);
}
