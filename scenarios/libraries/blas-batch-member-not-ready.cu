// expect: error stream-race
// flags: -lcublas
// variants: static
// report: matrix B of cublasSgemmBatched
// A batched product takes arrays of pointers, and another stream has yet to fill one of the matrices behind them.
#include <cublas_v2.h>

#include "library.h"

const int ORDER = 32, SIZE = ORDER * ORDER, BATCH = 3;

struct Batch {
    float *members[BATCH], **table;

    explicit Batch(float value) {
        for (float *&member : members)
            member = new_filled(SIZE, value);
        CHECK(cudaMalloc(&table, sizeof members));
        CHECK(cudaMemcpy(table, members, sizeof members, cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
    }
};

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    Batch a(1), b(1), c(0);
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, consumer));
    auto multiply = [&] {
        CHECK(cublasSgemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, ORDER, ORDER, ORDER, &ONE, a.table, ORDER, b.table,
                                 ORDER, &ZERO, c.table, ORDER, BATCH));
    };
    multiply();
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, producer>>>();
    fill_all<<<1, N, 0, producer>>>(b.members[2], SIZE, 2); // first
    if (!bug)
        wait_for(consumer, producer);
    multiply(); // second
    return finish(element_of(c.members[2], 0) == 2 * ORDER);
}
