// expect: error use-after-free
// A buffer is freed on the stream that allocated it while another stream has yet to read it, and the pool reuses it.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    keep_mapped(default_pool());
    int *out = new_device(), *buffer, *next;
    cudaStream_t owner = new_stream(), reader = new_stream();
    CHECK(cudaMallocAsync(&buffer, BYTES, owner));
    fill<<<1, N, 0, owner>>>(buffer, 1);
    CHECK(cudaStreamSynchronize(owner));

    delay<<<1, 1, 0, reader>>>();
    copy<<<1, N, 0, reader>>>(out, buffer); // first
    if (!bug)
        wait_for(owner, reader);
    CHECK(cudaFreeAsync(buffer, owner)); // second

    CHECK(cudaMallocAsync(&next, BYTES, owner));
    fill<<<1, N, 0, owner>>>(next, 2);
    CHECK(cudaFreeAsync(next, owner));
    return finish(device_holds(out, 1));
}
