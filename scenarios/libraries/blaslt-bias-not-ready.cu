// expect: error stream-race
// flags: -lcublasLt
// variants: static
// report: the bias of cublasLtMatmul
// A product's epilogue adds a bias, which only its descriptor names, and which another stream has yet to write.
#include <cublasLt.h>
#include <cuda_fp16.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    half *zeros = new_filled<half>(N * N), *out = new_filled<half>(N * N), *bias = new_filled<half>(N);
    cudaStream_t loading = new_stream(), compute = new_stream();
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t square;
    CHECK(cublasLtCreate(&lt));
    CHECK(cublasLtMatrixLayoutCreate(&square, CUDA_R_16F, N, N, N));
    CHECK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
    auto multiply = [&] {
        CHECK(cublasLtMatmul(lt, product, &ONE, zeros, square, zeros, square, &ZERO, out, square, out, square, nullptr,
                             nullptr, 0, compute));
    };
    multiply();
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, loading>>>();
    fill_all<<<1, N, 0, loading>>>(bias, N, 5); // first
    if (!bug)
        wait_for(compute, loading);
    multiply(); // second
    return finish(element_of(out, 0) == 5);
}
