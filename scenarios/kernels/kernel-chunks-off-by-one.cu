// expect: error stream-race
// Two streams run a grid-stride loop over a chunk each, and the lower chunk takes one element too many.
#include "scenario.h"

__global__ void increment_range(int *data, int begin, int end) {
    for (int i = begin + blockIdx.x * blockDim.x + threadIdx.x; i < end; i += gridDim.x * blockDim.x)
        data[i] += 1;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, increment_range);
    const int CHUNK = 1000;
    int *data = new_device(0, 2 * CHUNK);
    cudaStream_t lower = new_stream(), upper = new_stream();

    delay<<<1, 1, 0, lower>>>();
    increment_range<<<2, 64, 0, lower>>>(data, 0, bug ? CHUNK + 1 : CHUNK); // first
    increment_range<<<2, 64, 0, upper>>>(data, CHUNK, 2 * CHUNK);           // second
    return finish(device_holds(data, 1, 2 * CHUNK));
}
