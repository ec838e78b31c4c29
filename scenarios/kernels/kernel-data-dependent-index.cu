// expect: warning stream-race
// A gather reads a table that is still being uploaded. Its indices come from memory, so its range is a guess.
#include "scenario.h"

__global__ void gather(int *dst, const int *table, const int *indices) {
    dst[threadIdx.x] = table[indices[threadIdx.x]];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, gather);
    int *host = new_pinned(7), *table = new_device(), *indices = new_device(5), *out = new_device();
    cudaStream_t upload = new_stream(), compute = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(table, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(compute, upload);
    gather<<<1, N, 0, compute>>>(out, table, indices); // second
    return finish(device_holds(out, 7));
}
