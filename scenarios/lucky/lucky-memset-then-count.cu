// expect: error stream-race
// Counters are cleared with cudaMemset, which neither waits nor holds up the non-blocking stream that counts.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *counters = new_device(5);
    cudaStream_t compute = new_stream();

    CHECK(cudaMemset(counters, 0, BYTES)); // first
    other_host_work();
    if (!bug)
        CHECK(cudaDeviceSynchronize());
    increment<<<1, N, 0, compute>>>(counters); // second

    return finish(device_holds(counters, 1));
}
