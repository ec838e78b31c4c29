// expect: error stream-race
// Two streams pass a parameter through one __constant__ variable, which no kernel argument points to.
#include "scenario.h"

__constant__ int gain;
__global__ void apply_gain(int *dst) {
    dst[threadIdx.x] = gain;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, apply_gain);
    int *low = new_pinned(1, 1), *high = new_pinned(2, 1), *left_out = new_device(), *right_out = new_device();
    cudaStream_t left = new_stream(), right = new_stream();
    cudaEvent_t uploaded = new_event(), applied = new_event();

    CHECK(cudaMemcpyToSymbolAsync(gain, low, sizeof(int), 0, cudaMemcpyHostToDevice, left));
    CHECK(cudaEventRecord(uploaded, left));
    delay<<<1, 1, 0, left>>>();
    apply_gain<<<1, N, 0, left>>>(left_out); // first
    CHECK(cudaEventRecord(applied, left));

    CHECK(cudaStreamWaitEvent(right, bug ? uploaded : applied));
    CHECK(cudaMemcpyToSymbolAsync(gain, high, sizeof(int), 0, cudaMemcpyHostToDevice, right)); // second
    apply_gain<<<1, N, 0, right>>>(right_out);
    return finish(device_holds(left_out, 1) && device_holds(right_out, 2));
}
