// expect: error stream-race
// A kernel gets its pointers inside a struct, and reads one of them before another stream has uploaded it.
#include "scenario.h"

struct Step {
    int count;
    int *position;
    int *velocity;
    int time;
};

__global__ void advance(Step step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < step.count)
        step.position[i] += step.velocity[i] * step.time;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, advance);
    int *host = new_pinned(3);
    Step step = {N, new_device(1), new_device(), 2};
    cudaStream_t upload = new_stream(), compute = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(step.velocity, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(compute, upload);
    advance<<<3, 96, 0, compute>>>(step); // second
    return finish(device_holds(step.position, 7));
}
