// expect: error graph-stale-memory
// A temporary is freed once the capture has ended, as if the graph had taken a copy of it or kept it alive.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    keep_mapped(default_pool());
    int *out = new_device(), *temporary;
    cudaStream_t stream = new_stream();
    CHECK(cudaMallocAsync(&temporary, BYTES, stream));
    fill<<<1, N, 0, stream>>>(temporary, 7);
    cudaGraphExec_t exec = instantiate(capture(stream, [&] { copy<<<1, N, 0, stream>>>(out, temporary); }));

    if (bug)
        CHECK(cudaFreeAsync(temporary, stream)); // first
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphLaunch(exec, stream)); // second
    if (!bug)
        CHECK(cudaFreeAsync(temporary, stream));
    return finish(device_holds(out, 7));
}
