// expect: error stream-race
// A kernel finds its input in a __constant__ struct and its output in a __device__ pointer.
#include "scenario.h"

struct Settings {
    int gain;
    const int *input;
};

__constant__ Settings settings;
__device__ int *output;

__global__ void amplify() {
    output[threadIdx.x] = settings.gain * settings.input[threadIdx.x];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, amplify);
    int *input = new_device(), *out = new_device();
    Settings chosen = {3, input};
    CHECK(cudaMemcpyToSymbol(settings, &chosen, sizeof chosen));
    CHECK(cudaMemcpyToSymbol(output, &out, sizeof out));
    CHECK(cudaDeviceSynchronize());
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(input, 2); // first
    if (!bug)
        wait_for(consumer, producer);
    amplify<<<1, N, 0, consumer>>>(); // second
    return finish(device_holds(out, 6));
}
