// expect: error host-race
// requires: grep -qw ospke /proc/cpuinfo
// The host sums a managed array that a kernel has yet to update.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *managed, sum = 0;
    CHECK(cudaMallocManaged(&managed, BYTES));
    set_all(managed, 1);
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    increment<<<1, N, 0, stream>>>(managed); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    for (int i = 0; i < N; i++)
        sum += managed[i]; // second

    bool ok = host_holds(managed, 2) && sum == 2 * N;
    CHECK(cudaFree(managed));
    return finish(ok);
}
