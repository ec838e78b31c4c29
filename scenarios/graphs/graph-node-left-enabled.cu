// expect: error stream-race
// A graph has two parallel ways to produce its output, and the one not wanted is never disabled.
// In both forms, order must pass through another node that is disabled.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *input = new_device(), *out = new_device();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), fallback, prepare, optional, wanted;
    CHECK(cudaGraphAddKernelNode(&fallback, graph, &slow, 1, kernel_call(fill, out, -1))); // first
    CHECK(cudaGraphAddKernelNode(&prepare, graph, nullptr, 0, kernel_call(fill, input, 7)));
    CHECK(cudaGraphAddKernelNode(&optional, graph, &prepare, 1, kernel_call(increment, input)));
    CHECK(cudaGraphAddKernelNode(&wanted, graph, &optional, 1, kernel_call(copy, out, input))); // second

    cudaGraphExec_t exec = instantiate(graph);
    CHECK(cudaGraphNodeSetEnabled(exec, optional, false));
    if (!bug)
        CHECK(cudaGraphNodeSetEnabled(exec, fallback, false));
    CHECK(cudaGraphLaunch(exec, new_stream()));
    return finish(device_holds(out, 7));
}
