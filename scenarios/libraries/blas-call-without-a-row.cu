// expect: blind-spot
// flags: -lcublas
// variants: static
// marks: unchecked
// requires: has_toolkit 12.5
// report: library call whose operands are not all known: cublasSgemmGroupedBatched
// A call that has no row is not passed in silence.
#include <cublas_v2.h>

#include "library.h"

int main(int argc, char **argv) {
    start(argc, argv);
    float *matrices[] = {new_filled(N * N, 1), new_filled(N * N)}, **table;
    CHECK(cudaMalloc(&table, sizeof matrices));
    CHECK(cudaMemcpy(table, matrices, sizeof matrices, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    const cublasOperation_t plain = CUBLAS_OP_N;
    const int one = 1;
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSgemmGroupedBatched(blas, &plain, &plain, &N, &N, &N, &ONE, table, &N, table, &N, &ZERO, table + 1, &N,
                                    1, &one));
    return finish(element_of(matrices[1], 0) == N);
}
