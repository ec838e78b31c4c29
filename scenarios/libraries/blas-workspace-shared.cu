// expect: error stream-race
// findings: any
// flags: -lcublas
// variants: static
// report: two library calls may use one workspace at the same time
// report: cublasSetWorkspace after cublasSetStream
// Two products with long sums, which cuBLAS splits over a workspace, run on two streams and are given the same one.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include "library.h"

const int ROWS = 64, COLUMNS = 4, DEPTH = 32768, WORKSPACE_FLOATS = 8 << 20;

static void multiply(cublasHandle_t blas, cudaStream_t stream, float *workspace, const half *ones, float *out) {
    CHECK(cublasSetStream(blas, stream));
    CHECK(cublasSetWorkspace(blas, workspace, WORKSPACE_FLOATS * sizeof(float)));
    CHECK(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, ROWS, COLUMNS, DEPTH, &ONE, ones, CUDA_R_16F, DEPTH, ones,
                       CUDA_R_16F, DEPTH, &ZERO, out, CUDA_R_32F, ROWS, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    half *ones = new_filled<half>(ROWS * DEPTH, 1);
    float *left = new_filled(N), *right = new_filled(N), *workspace = new_filled(WORKSPACE_FLOATS);
    float *second_workspace = bug ? workspace : new_filled(WORKSPACE_FLOATS);
    cudaStream_t one = new_stream(), other = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    multiply(blas, one, workspace, ones, left);
    CHECK(cudaDeviceSynchronize());

    multiply(blas, one, workspace, ones, left);           // first
    multiply(blas, other, second_workspace, ones, right); // second
    return finish(element_of(left, 0) == DEPTH && element_of(right, 0) == DEPTH);
}
