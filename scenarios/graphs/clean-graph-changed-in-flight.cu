// expect: clean
// An executable graph is updated, and then destroyed, while launches of it are pending. They run as they were launched.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *before = new_device(), *after = new_device();
    cudaStream_t stream = new_stream(), other = new_stream();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t slow = add_delay(graph), writer;
    CHECK(cudaGraphAddKernelNode(&writer, graph, &slow, 1, kernel_call(fill, before, 1)));
    cudaGraphExec_t exec = instantiate(graph);

    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaGraphExecKernelNodeSetParams(exec, writer, kernel_call(fill, after, 2)));
    fill<<<1, N, 0, other>>>(after, 9); // the launch in flight does not touch it
    wait_for(stream, other);
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaGraphExecDestroy(exec));
    CHECK(cudaGraphDestroy(graph));
    return finish(device_holds(before, 1) && device_holds(after, 2));
}
