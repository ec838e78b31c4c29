// expect: warning stream-race
// requires: has_toolkit 13.0
// Two nodes in the body of a conditional node lack an edge. Only the device knows whether the body ran.
#include "graph.h"

__global__ void decide(cudaGraphConditionalHandle condition, const int *wanted) {
    if (threadIdx.x == 0)
        cudaGraphSetConditional(condition, *wanted);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, decide);
    int *wanted = new_device(1, 1), *data = new_device(), *out = new_device();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t decision, branch;
    cudaGraphNodeParams node = {};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.type = cudaGraphCondTypeIf;
    node.conditional.size = 1;
    CHECK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph));
    CHECK(cudaGraphAddKernelNode(&decision, graph, nullptr, 0, kernel_call(decide, node.conditional.handle, wanted)));
    CHECK(cudaGraphAddNode(&branch, graph, &decision, nullptr, 1, &node));

    cudaGraph_t body = node.conditional.phGraph_out[0];
    cudaGraphNode_t slow = add_delay(body), writer, reader;
    CHECK(cudaGraphAddKernelNode(&writer, body, &slow, 1, kernel_call(fill, data, 7)));               // first
    CHECK(cudaGraphAddKernelNode(&reader, body, &writer, bug ? 0 : 1, kernel_call(copy, out, data))); // second

    CHECK(cudaGraphLaunch(instantiate(graph), new_stream()));
    return finish(device_holds(out, 7));
}
