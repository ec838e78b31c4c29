// expect: error use-before-alloc
// A memory node's address is known when the node is made, and a node writes to it with no edge from the allocation.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *out = new_device();
    cudaMemAllocNodeParams allocation = graph_allocation();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t allocate, writer, reader, release;
    CHECK(cudaGraphAddMemAllocNode(&allocate, graph, nullptr, 0, &allocation)); // first
    int *temporary = (int *)allocation.dptr;

    // The delay lets the allocation win, so that the write cannot fault.
    cudaGraphNode_t before_write[] = {add_delay(graph), allocate};
    CHECK(cudaGraphAddKernelNode(&writer, graph, before_write, bug ? 1 : 2, kernel_call(fill, temporary, 7))); // second
    cudaGraphNode_t before_read[] = {writer, allocate};
    CHECK(cudaGraphAddKernelNode(&reader, graph, before_read, 2, kernel_call(copy, out, temporary)));
    CHECK(cudaGraphAddMemFreeNode(&release, graph, &reader, 1, temporary));

    CHECK(cudaGraphLaunch(instantiate(graph), new_stream()));
    return finish(device_holds(out, 7));
}
