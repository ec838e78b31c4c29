// expect: clean
// options: --exact
// ptx-report: ranges known for 18 of 18 kernels, no blind spots
// Parallel nodes, one of them in a child graph, fill parts of one buffer. The graph is launched into two streams in
// turn.
#include "indirect.h"

int main(int argc, char **argv) {
    start(argc, argv, fill_at);
    int *buffer = new_device(0, 2 * N), *low = new_device(0, 1), *high = new_device(N, 1);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cudaGraph_t graph = new_graph(), child = new_graph();
    cudaGraphNode_t root = add_delay(graph), node;
    CHECK(cudaGraphAddKernelNode(&node, graph, &root, 1, kernel_call(fill_at, buffer, low, 7)));
    CHECK(cudaGraphAddKernelNode(&node, child, nullptr, 0, kernel_call(fill_at, buffer, high, 7)));
    CHECK(cudaGraphAddChildGraphNode(&node, graph, &root, 1, child));
    cudaGraphExec_t exec = instantiate(graph);
    CHECK(cudaGraphDestroy(graph));

    for (int launch = 0; launch < 6; launch++)
        CHECK(cudaGraphLaunch(exec, streams[launch % 2]));
    return finish(device_holds(buffer, 7, 2 * N));
}
