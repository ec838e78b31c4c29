// expect: error use-before-alloc
// cudaMallocAsync returns a pointer at once, and another stream writes to it before the allocation's turn has come.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    keep_mapped(default_pool());
    int *previous, *buffer;
    cudaStream_t owner = new_stream(), writer = new_stream();
    CHECK(cudaMallocAsync(&previous, BYTES, owner));
    CHECK(cudaStreamSynchronize(owner));

    delay<<<1, 1, 0, owner>>>();
    fill<<<1, N, 0, owner>>>(previous, 1);
    CHECK(cudaFreeAsync(previous, owner));
    CHECK(cudaMallocAsync(&buffer, BYTES, owner)); // first
    if (!bug)
        wait_for(writer, owner);
    fill<<<1, N, 0, writer>>>(buffer, 7); // second
    return finish(device_holds(buffer, 7));
}
