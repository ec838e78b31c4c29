// expect: error stream-race
// flags: -lcublas
// variants: static
// report: matrix B of cublasGemmEx
// A capture forks to fill a product's input and joins only after the product, whose kernel uses TMA where there is one.
#include <cublas_v2.h>
#include <cuda_bf16.h>

#include "graph.h"
#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    nv_bfloat16 *weights = new_filled<nv_bfloat16>(N * N, 1), *input = new_filled<nv_bfloat16>(N * N);
    nv_bfloat16 *out = new_filled<nv_bfloat16>(N * N);
    cudaStream_t trunk = new_stream(), branch = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, trunk));

    cudaGraphExec_t exec = instantiate(capture(trunk, [&] {
        const cudaDataType type = CUDA_R_16BF;
        const cublasOperation_t plain = CUBLAS_OP_N;
        const cublasComputeType_t sum = CUBLAS_COMPUTE_32F;
        const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
        wait_for(branch, trunk);
        delay<<<1, 1, 0, branch>>>();
        fill_all<<<1, N, 0, branch>>>(input, N * N, 2); // first
        if (!bug)
            wait_for(trunk, branch);
        // clang-format off
        CHECK(cublasGemmEx(blas, plain, plain, N, N, N, &ONE, weights, type, N, input, type, N, &ZERO, out, type, N, sum, any)); // second
        // clang-format on
        wait_for(trunk, branch);
    }));
    CHECK(cudaGraphLaunch(exec, trunk));
    return finish(element_of(out, 0) == 2 * N);
}
