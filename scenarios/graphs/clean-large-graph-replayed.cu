// expect: clean
// variants: static
// limit: 120
// record: no
// A graph of 1,000 nodes is replayed 10,000 times with no wait, so the analysis has to keep up.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int CHAINS = 4, LENGTH = 250, REPLAYS = 10000;
    int *data = new_device(0, CHAINS * N);
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = new_graph();
    for (int chain = 0; chain < CHAINS; chain++) {
        cudaKernelNodeParams *step = kernel_call(increment, data + chain * N);
        cudaGraphNode_t nodes[LENGTH];
        for (int i = 0; i < LENGTH; i++)
            CHECK(cudaGraphAddKernelNode(&nodes[i], graph, i ? &nodes[i - 1] : nullptr, i ? 1 : 0, step));
    }

    cudaGraphExec_t exec = instantiate(graph);
    for (int replay = 0; replay < REPLAYS; replay++)
        CHECK(cudaGraphLaunch(exec, stream));
    return finish(device_holds(data, LENGTH * REPLAYS, CHAINS * N));
}
