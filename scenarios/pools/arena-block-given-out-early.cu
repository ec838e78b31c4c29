// expect: error stream-race
// requires: has_header nvtx3/nvToolsExtMem.h
// report: while stream 1 still read it, and given out again at
// report: 1 KiB of a pool's memory allocated at arena.h:
// A block goes back to its arena while one stream has yet to read it, and its next owner fills it on another.
#include "arena.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    Arena arena;
    int *out = new_device(), *input = arena.take();
    cudaStream_t reader = new_stream(), writer = new_stream();

    fill<<<1, N, 0, reader>>>(input, 1);
    CHECK(cudaStreamSynchronize(reader));
    delay<<<1, 1, 0, reader>>>();
    copy<<<1, N, 0, reader>>>(out, input); // first
    arena.give_back(input);
    int *newcomer = arena.take();
    fill<<<1, N, 0, bug ? writer : reader>>>(newcomer, 2); // second
    return finish(device_holds(out, 1));
}
