// expect: error graph-stale-memory
// requires: has_header nvtx3/nvToolsExtMem.h
// report: the address now belongs to 1 KiB of a pool's memory
// A graph's input goes back to its arena. The graph's own temporary does too, which is no fault.
#include "arena.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    Arena arena;
    int *out = new_device(), *input = arena.take();
    cudaStream_t stream = new_stream();
    fill<<<1, N, 0, stream>>>(input, 1);
    cudaGraphExec_t exec = instantiate(capture(stream, [&] {
        int *temporary = arena.take();
        copy<<<1, N, 0, stream>>>(temporary, input);
        copy<<<1, N, 0, stream>>>(out, temporary);
        arena.give_back(temporary);
    }));

    if (bug)
        arena.give_back(input); // first
    fill<<<1, N, 0, stream>>>(arena.take(), 2);
    CHECK(cudaGraphLaunch(exec, stream)); // second
    return finish(device_holds(out, 1));
}
