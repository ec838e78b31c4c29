// expect: error stream-race
// Two parallel nodes write a buffer each, until a parameter update points one at the other's.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *left = new_device(), *right = new_device(), *spare = new_device();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), steady, moving;
    CHECK(cudaGraphAddKernelNode(&steady, graph, &slow, 1, kernel_call(fill, left, 1))); // first
    CHECK(cudaGraphAddKernelNode(&moving, graph, nullptr, 0, kernel_call(fill, right, 2)));
    cudaGraphExec_t exec = instantiate(graph);
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));

    int *target = bug ? left : spare;
    CHECK(cudaGraphExecKernelNodeSetParams(exec, moving, kernel_call(fill, target, 2)));
    CHECK(cudaGraphLaunch(exec, stream)); // second
    return finish(device_holds(left, 1) && device_holds(target, 2));
}
