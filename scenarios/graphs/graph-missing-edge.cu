// expect: error stream-race
// A node reads what another writes. It was added later, but only an edge orders nodes.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), writer, reader;

    CHECK(cudaGraphAddKernelNode(&writer, graph, &slow, 1, kernel_call(fill, data, 7)));               // first
    CHECK(cudaGraphAddKernelNode(&reader, graph, &writer, bug ? 0 : 1, kernel_call(copy, out, data))); // second

    CHECK(cudaGraphLaunch(instantiate(graph), new_stream()));
    return finish(device_holds(out, 7));
}
