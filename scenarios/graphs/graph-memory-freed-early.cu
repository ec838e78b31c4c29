// expect: error use-after-free
// A free node depends on the node that writes a temporary, but not on the node that reads it.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *out = new_device();
    cudaMemAllocNodeParams allocation = graph_allocation();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t allocate, writer, reader, release;
    CHECK(cudaGraphAddMemAllocNode(&allocate, graph, nullptr, 0, &allocation));
    int *temporary = (int *)allocation.dptr;

    CHECK(cudaGraphAddKernelNode(&writer, graph, &allocate, 1, kernel_call(fill, temporary, 7)));
    CHECK(cudaGraphAddKernelNode(&reader, graph, &writer, 1, kernel_call(copy, out, temporary))); // first
    CHECK(cudaGraphAddMemFreeNode(&release, graph, bug ? &writer : &reader, 1, temporary));       // second

    CHECK(cudaGraphLaunch(instantiate(graph), new_stream()));
    return finish(device_holds(out, 7));
}
