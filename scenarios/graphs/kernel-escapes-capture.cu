// expect: warning capture-escape
// A kernel sent to the default stream during another stream's capture runs once, and is missing from every replay.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *counter = new_device(), *out = new_device();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); // first
    increment<<<1, N, 0, bug ? 0 : stream>>>(counter);                  // second
    copy<<<1, N, 0, stream>>>(out, counter);
    CHECK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t exec = instantiate(graph);
    CHECK(cudaDeviceSynchronize());

    for (int replay = 0; replay < 3; replay++)
        CHECK(cudaGraphLaunch(exec, stream));
    return finish(device_holds(out, 3));
}
