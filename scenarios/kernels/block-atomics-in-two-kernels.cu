// expect: error stream-race
// report: one has the scope of its own block
// Two kernels add to one counter with atomics that bind only their own blocks.
#include "scenario.h"

__global__ void count_in_block(int *counters) {
    atomicAdd_block(&counters[threadIdx.x], 1);
}

__global__ void count_in_device(int *counters) {
    atomicAdd(&counters[threadIdx.x], 1);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, count_in_block, count_in_device);
    int *counters = new_device();
    cudaStream_t one = new_stream(), other = new_stream();
    void (*count)(int *) = bug ? count_in_block : count_in_device;

    count<<<1, N, 0, one>>>(counters);   // first
    count<<<1, N, 0, other>>>(counters); // second
    return finish(device_holds(counters, 2));
}
