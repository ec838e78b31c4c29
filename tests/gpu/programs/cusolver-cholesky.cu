// flags: -lcusolver
// bug: the solve does not wait for the factorisation
// One handle factorises a matrix, and another solves with the factor on its own stream.
#include <cusolverDn.h>

#include "program.h"

static cusolverDnHandle_t new_solver(cudaStream_t stream) {
    cusolverDnHandle_t solver;
    CHECK(cusolverDnCreate(&solver));
    CHECK(cusolverDnSetStream(solver, stream));
    return solver;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int n = 384;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    double *matrix = device_array<double>(n * n, [](int i) { return i % n == i / n ? n + 1 : 1; });
    double *vector = device_array<double>(n, [](int) { return 6 * n; });
    int *statuses = device_zeros<int>(2), scratch_count;
    cudaStream_t factorising = new_stream(), solving = new_stream();
    cusolverDnHandle_t factoriser = new_solver(factorising), solver = new_solver(solving);
    CHECK(cusolverDnDpotrf_bufferSize(factoriser, lower, n, matrix, n, &scratch_count));
    double *scratch = device_zeros<double>(scratch_count);

    CHECK(cusolverDnDpotrf(factoriser, lower, n, matrix, n, scratch, scratch_count, statuses));
    if (!bug)
        wait_for(solving, factorising);
    CHECK(cusolverDnDpotrs(solver, lower, n, 1, matrix, n, vector, n, statuses + 1));
    return finish(solving, vector, n, [](int) { return 3; });
}
