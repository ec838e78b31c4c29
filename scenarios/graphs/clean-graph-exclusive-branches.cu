// expect: clean
// requires: has_toolkit 13.0
// Both branches of a conditional node write one buffer with no edge between them, but only one of them runs.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t branch, if_true, if_false, reader;
    cudaGraphNodeParams node = {};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.type = cudaGraphCondTypeIf;
    node.conditional.size = 2;
    CHECK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    CHECK(cudaGraphAddNode(&branch, graph, nullptr, nullptr, 0, &node));

    cudaGraph_t *bodies = node.conditional.phGraph_out;
    CHECK(cudaGraphAddKernelNode(&if_true, bodies[0], nullptr, 0, kernel_call(fill, data, 7)));
    CHECK(cudaGraphAddKernelNode(&if_false, bodies[1], nullptr, 0, kernel_call(fill, data, 8)));
    CHECK(cudaGraphAddKernelNode(&reader, graph, &branch, 1, kernel_call(copy, out, data)));

    CHECK(cudaGraphLaunch(instantiate(graph), new_stream()));
    return finish(device_holds(out, 7));
}
