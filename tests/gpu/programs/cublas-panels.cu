// flags: -lcublas
// bug: the scaling does not wait for the streams that multiply
// One handle moves between four streams, each of which computes a panel of columns of one product.
#include <cublas_v2.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int n = 512, width = n / 4;
    const float one = 1, zero = 0, half = 0.5f;
    float *a = device_array<float>(n * n, [](int) { return 1; }), *c = device_zeros<float>(n * n);
    float *b = device_array<float>(n * n, [](int i) { return i / n; });
    cudaStream_t collector = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    for (int column = 0; column < n; column += width) {
        cudaStream_t stream = new_stream();
        CHECK(cublasSetStream(blas, stream));
        CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, width, n, &one, a, n, b + column * n, n, &zero,
                          c + column * n, n));
        if (!bug)
            wait_for(collector, stream);
    }
    CHECK(cublasSetStream(blas, collector));
    CHECK(cublasSscal(blas, n * n, &half, c, 1));
    return finish(collector, c, n * n, [](int i) { return i / n * n / 2; });
}
