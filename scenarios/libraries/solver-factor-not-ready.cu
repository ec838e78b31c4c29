// expect: error stream-race
// findings: any
// flags: -lcusolver
// variants: static
// report: matrix A of cusolverDnSpotrs
// One handle solves with a factor that another, on its own stream, has yet to compute.
#include <cusolverDn.h>

#include "library.h"

__global__ void set_diagonal(float *matrix, float value) {
    matrix[threadIdx.x * (blockDim.x + 1)] = value;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, set_diagonal);
    const int n = 32, scratch_count = 1 << 20;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    float *matrix = new_filled(n * n), *vector = new_filled(n, 8), *scratch = new_filled(scratch_count);
    int *statuses = new_device();
    cudaStream_t factorising = new_stream(), solving = new_stream();
    cusolverDnHandle_t factoriser, solver;
    CHECK(cusolverDnCreate(&factoriser));
    CHECK(cusolverDnCreate(&solver));
    CHECK(cusolverDnSetStream(factoriser, factorising));
    CHECK(cusolverDnSetStream(solver, solving));
    set_diagonal<<<1, n>>>(matrix, 4);
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, factorising>>>();
    CHECK(cusolverDnSpotrf(factoriser, lower, n, matrix, n, scratch, scratch_count, statuses)); // first
    if (!bug)
        wait_for(solving, factorising);
    CHECK(cusolverDnSpotrs(solver, lower, n, 1, matrix, n, vector, n, statuses + 1)); // second
    return finish(element_of(vector, 0) == 2);
}
