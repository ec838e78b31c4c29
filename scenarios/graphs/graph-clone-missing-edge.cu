// expect: error stream-race
// requires: has_toolkit 13.0
// An edge is added to the original graph, and the clone made before it is the one that runs.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaGraph_t original = new_graph(), twin;
    cudaGraphNode_t slow = add_delay(original), writer, reader;
    CHECK(cudaGraphAddKernelNode(&writer, original, &slow, 1, kernel_call(fill, data, 7)));              // first
    CHECK(cudaGraphAddMemcpyNode1D(&reader, original, nullptr, 0, out, data, BYTES, cudaMemcpyDefault)); // second

    CHECK(cudaGraphClone(&twin, original));
    if (!bug) {
        CHECK(cudaGraphNodeFindInClone(&writer, writer, twin));
        CHECK(cudaGraphNodeFindInClone(&reader, reader, twin));
    }
    CHECK(cudaGraphAddDependencies(bug ? original : twin, &writer, &reader, nullptr, 1));

    CHECK(cudaGraphLaunch(instantiate(twin), new_stream()));
    return finish(device_holds(out, 7));
}
