// expect: error graph-relaunch
// A graph is instantiated twice so that two launches can overlap, but both executables hold the same pointers.
#include "graph.h"

__global__ void slow_increment(int *data) {
    int value = data[threadIdx.x];
    spin_ms(20);
    data[threadIdx.x] = value + 1;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, slow_increment);
    int *data = new_device();
    cudaStream_t left = new_stream(), right = new_stream();
    cudaGraph_t graph = capture(left, [&] { slow_increment<<<1, N, 0, left>>>(data); });
    cudaGraphExec_t one = instantiate(graph), other = instantiate(graph);

    CHECK(cudaGraphLaunch(one, left)); // first
    if (!bug)
        wait_for(right, left);
    CHECK(cudaGraphLaunch(other, right)); // second
    return finish(device_holds(data, 2));
}
