// expect: error stream-race
// Plain cudaMemset only queues on the default stream, so it can erase what a later non-blocking stream wrote.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *grid = new_device();
    cudaStream_t stream = new_stream();

    delay<<<1, 1>>>();
    CHECK(cudaMemset(grid, 0, BYTES)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(0));
    fill<<<1, N, 0, stream>>>(grid, 7); // second
    return finish(device_holds(grid, 7));
}
