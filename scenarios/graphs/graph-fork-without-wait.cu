// expect: error stream-race
// A side stream forks from a capture before the kernel whose output it downloads, so the graph lacks that edge.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *host = new_pinned();
    cudaStream_t origin = new_stream(), side = new_stream();

    cudaGraph_t graph = capture(origin, [&] {
        wait_for(side, origin);
        delay<<<1, 1, 0, origin>>>();
        fill<<<1, N, 0, origin>>>(data, 7); // first
        if (!bug)
            wait_for(side, origin);
        CHECK(cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost, side)); // second
        wait_for(origin, side);
    });
    CHECK(cudaGraphLaunch(instantiate(graph), origin));
    return finish(host_holds(host, 7));
}
