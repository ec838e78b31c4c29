// expect: error host-race
// flags: -lcublas
// variants: static
// report: the result of cublasSasum
// With its scalars on the device a reduction does not block, and the CPU reads its result in pinned memory at once.
#include <cublas_v2.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    float *x = new_filled(N, 1), *sum = (float *)new_pinned();
    cudaStream_t stream = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, stream));
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cublasSasum(blas, N, x, 1, sum + 1));
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, stream>>>();
    CHECK(cublasSasum(blas, N, x, 1, sum)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    float seen = *sum; // second
    CHECK(cudaDeviceSynchronize());
    return finish(seen == N);
}
