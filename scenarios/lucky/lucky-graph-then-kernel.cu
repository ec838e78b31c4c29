// expect: error stream-race
// A kernel reads a graph's output from another stream, and nothing but the host's pace keeps it behind the launch.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *produced = new_device(), *output = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(producer, cudaStreamCaptureModeGlobal));
    fill<<<1, N, 0, producer>>>(produced, 7); // first
    CHECK(cudaStreamEndCapture(producer, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    CHECK(cudaGraphLaunch(exec, producer));
    other_host_work();
    if (!bug)
        wait_for(consumer, producer);
    copy<<<1, N, 0, consumer>>>(output, produced); // second

    return finish(device_holds(output, 7));
}
