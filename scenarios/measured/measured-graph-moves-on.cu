// expect: error graph-relaunch
// options: --exact
// Each launch of a graph fills the next slot of a buffer. One launch too many reaches the slot of another stream.
#include "indirect.h"

__global__ void advance(int *offset) {
    *offset += N;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_at, advance);
    const int slots = 3;
    int *buffer = new_device(0, (slots + 1) * N), *offset = new_device(0, 1), *reserved = buffer + slots * N;
    cudaStream_t stream = new_stream(), other = new_stream();
    cudaGraphExec_t exec = instantiate(capture(stream, [&] {
        delay<<<1, 1, 0, stream>>>();
        fill_at<<<1, N, 0, stream>>>(buffer, offset, 1); // second
        advance<<<1, 1, 0, stream>>>(offset);
    }));

    fill<<<1, N, 0, other>>>(reserved, 7); // first
    for (int launch = 0; launch < slots + bug; launch++)
        CHECK(cudaGraphLaunch(exec, stream));
    return finish(device_holds(buffer, 1, slots * N) && device_holds(reserved, 7));
}
