// flags: -lcublasLt
// bug: the second layer does not wait for the first
// Two bfloat16 products, which Hopper runs through tensor maps, follow each other on two streams.
#include <cublasLt.h>
#include <cuda_bf16.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int n = 512, workspace_bytes = 4 << 20;
    const float one = 1, zero = 0;
    auto *weights = device_array<nv_bfloat16>(n * n, [](int i) { return i % n == i / n ? 2.0f : 0.0f; });
    auto *input = device_array<nv_bfloat16>(n * n, [](int i) { return (float)(i % 7); });
    auto *hidden = device_zeros<nv_bfloat16>(n * n);
    float *output = device_zeros<float>(n * n);
    char *workspace = device_zeros<char>(2 * workspace_bytes);
    cudaStream_t first = new_stream(), second = new_stream();
    cublasLtHandle_t blas;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t narrow, wide;
    CHECK(cublasLtCreate(&blas));
    CHECK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatrixLayoutCreate(&narrow, CUDA_R_16BF, n, n, n));
    CHECK(cublasLtMatrixLayoutCreate(&wide, CUDA_R_32F, n, n, n));

    CHECK(cublasLtMatmul(blas, product, &one, weights, narrow, input, narrow, &zero, hidden, narrow, hidden, narrow,
                         nullptr, workspace, workspace_bytes, first));
    if (!bug)
        wait_for(second, first);
    CHECK(cublasLtMatmul(blas, product, &one, weights, narrow, hidden, narrow, &zero, output, wide, output, wide,
                         nullptr, workspace + workspace_bytes, workspace_bytes, second));
    return finish(second, output, n * n, [](int i) { return i % 7 * 4; });
}
