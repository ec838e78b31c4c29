// expect: error host-race
// The host reads what a graph downloads, without waiting for the launch.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *result = new_device(7), *pinned = new_pinned();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(pinned, result, BYTES, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));

    CHECK(cudaGraphLaunch(exec, stream)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    int seen = pinned[0]; // second

    return finish(host_holds(pinned, 7) && seen == 7);
}
