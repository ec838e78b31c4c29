// expect: warning pageable-async-copy
// report: each launch of the graph may block
// A captured download into ordinary memory holds up every launch of its graph.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *device = new_device(7), *host = bug ? new int[N] : new_pinned();
    cudaStream_t stream = new_stream();
    cudaGraphExec_t exec = instantiate(capture(stream, [&] {
        delay<<<1, 1, 0, stream>>>();
        CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, stream)); // first
    }));

    CHECK(cudaGraphLaunch(exec, stream)); // second
    return finish(host_holds(host, 7));
}
