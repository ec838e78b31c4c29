// expect: error stream-race
// A host node tells the main thread that the output is ready, but has no edge from the node that writes it.
#include "graph.h"

static void announce(void *signal) {
    ((Signal *)signal)->send();
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t compute = new_stream(), reader = new_stream();
    Signal written;
    cudaHostNodeParams announcement = {announce, &written};
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), writer, announcer;
    CHECK(cudaGraphAddKernelNode(&writer, graph, &slow, 1, kernel_call(fill, data, 7))); // first
    CHECK(cudaGraphAddHostNode(&announcer, graph, &writer, bug ? 0 : 1, &announcement));

    CHECK(cudaGraphLaunch(instantiate(graph), compute));
    bool announced = written.await_seconds(20);
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7) && announced);
}
