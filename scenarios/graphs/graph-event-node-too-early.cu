// expect: error stream-race
// An event record node covers only its ancestors, and the writer that another stream waits for is not among them.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *host = new_pinned();
    cudaStream_t compute = new_stream(), download = new_stream();
    cudaEvent_t written = new_event();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), writer, record;
    CHECK(cudaGraphAddKernelNode(&writer, graph, &slow, 1, kernel_call(fill, data, 7))); // first
    CHECK(cudaGraphAddEventRecordNode(&record, graph, &writer, bug ? 0 : 1, written));

    CHECK(cudaGraphLaunch(instantiate(graph), compute));
    CHECK(cudaStreamWaitEvent(download, written));
    CHECK(cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost, download)); // second
    return finish(host_holds(host, 7));
}
