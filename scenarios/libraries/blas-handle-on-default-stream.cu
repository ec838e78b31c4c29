// expect: warning stream-race
// flags: -lcublas
// variants: static
// A cuBLAS handle is left on the default stream, so its kernel reads input that a non-blocking stream has yet to write.
// The library has no PTX for the kernel and its machine code is not read, so its ranges are a guess.
#include "scenario.h"
#include <cublas_v2.h>

__global__ void fill_float(float *dst, float value) {
    dst[threadIdx.x] = value;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_float);
    float *x = (float *)new_device(), *y = (float *)new_device(), alpha = 2, last;
    cudaStream_t stream = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    if (!bug)
        CHECK(cublasSetStream(blas, stream));
    CHECK(cublasSaxpy(blas, N, &alpha, x, 1, y, 1)); // loads the kernel, on zeros
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, stream>>>();
    fill_float<<<1, N, 0, stream>>>(x, 3);           // first
    CHECK(cublasSaxpy(blas, N, &alpha, x, 1, y, 1)); // second

    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&last, y + N - 1, sizeof last, cudaMemcpyDeviceToHost));
    CHECK(cublasDestroy(blas));
    return finish(last == 6);
}
