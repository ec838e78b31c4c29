// expect: error stream-race
// requires: has_toolkit 13.0
// An edge is added to a graph after it became a child node, but the parent holds a copy made at that time.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaGraph_t parent = new_graph(), child = new_graph();
    cudaGraphNode_t slow = add_delay(child), writer, reader, embedded;
    CHECK(cudaGraphAddKernelNode(&writer, child, &slow, 1, kernel_call(fill, data, 7)));     // first
    CHECK(cudaGraphAddKernelNode(&reader, child, nullptr, 0, kernel_call(copy, out, data))); // second

    CHECK(cudaGraphAddChildGraphNode(&embedded, parent, nullptr, 0, child));
    CHECK(cudaGraphAddDependencies(child, &writer, &reader, nullptr, 1));
    if (!bug) {
        CHECK(cudaGraphDestroyNode(embedded));
        CHECK(cudaGraphAddChildGraphNode(&embedded, parent, nullptr, 0, child));
    }

    CHECK(cudaGraphLaunch(instantiate(parent), new_stream()));
    return finish(device_holds(out, 7));
}
