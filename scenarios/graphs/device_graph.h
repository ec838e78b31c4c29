// A graph that the device may launch, and a host graph whose kernel tail-launches it.
#pragma once

#include "graph.h"

// Atomic, so that two runs of the child never conflict over the counter and the launch alone is at fault.
__global__ void count_run(int *counter, int amount) {
    if (threadIdx.x == 0)
        atomicAdd(counter, amount);
}

__global__ void launch_tail(cudaGraphExec_t child) {
    cudaGraphLaunch(child, cudaStreamGraphTailLaunch);
}

struct DeviceLaunch {
    cudaGraphExec_t launcher, child;
    cudaGraphNode_t child_node;
};

inline DeviceLaunch new_device_launch(int *counter, cudaStream_t stream) {
    DeviceLaunch graphs;
    cudaGraph_t child = new_graph();
    CHECK(cudaGraphAddKernelNode(&graphs.child_node, child, nullptr, 0, kernel_call(count_run, counter, 1)));
    graphs.child = instantiate(child, cudaGraphInstantiateFlagDeviceLaunch);
    CHECK(cudaGraphUpload(graphs.child, stream));
    CHECK(cudaStreamSynchronize(stream));
    graphs.launcher = instantiate(capture(stream, [&] { launch_tail<<<1, 1, 0, stream>>>(graphs.child); }));
    return graphs;
}
