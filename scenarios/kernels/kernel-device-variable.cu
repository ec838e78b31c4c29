// expect: error stream-race
// One kernel leaves a value in a __device__ variable, and a kernel on another stream reads it too soon.
#include "scenario.h"

__device__ int threshold;
__global__ void set_threshold(int value) {
    threshold = value;
}
__global__ void apply_threshold(int *dst) {
    dst[threadIdx.x] = threshold;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, set_threshold, apply_threshold);
    int *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    set_threshold<<<1, 1, 0, producer>>>(7); // first
    if (!bug)
        wait_for(consumer, producer);
    apply_threshold<<<1, N, 0, consumer>>>(out); // second
    return finish(device_holds(out, 7));
}
