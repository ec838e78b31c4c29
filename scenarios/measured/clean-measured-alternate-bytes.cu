// expect: clean
// options: --exact
// ptx-report: ranges known for 2 of 2 kernels, no blind spots
// Two streams write alternate bytes of one buffer, with a phase that they read from memory.
#include "indirect.h"

const int BLOCKS = 1024;

__global__ void set_alternate(char *bytes, const int *phase) {
    bytes[2 * (blockIdx.x * N + threadIdx.x) + *phase] = 1;
}

int main(int argc, char **argv) {
    start(argc, argv, set_alternate);
    const int count = 2 * BLOCKS * N / sizeof(int);
    int *buffer = new_device(0, count), *phases[] = {new_device(0, 1), new_device(1, 1)};

    for (int *phase : phases)
        set_alternate<<<BLOCKS, N, 0, new_stream()>>>((char *)buffer, phase);
    return finish(device_holds(buffer, 0x01010101, count));
}
