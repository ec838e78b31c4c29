// expect: error stream-race
// options: --exact
// ptx-report: ranges known for 3 of 3 kernels, no blind spots
// A kernel finds its input through a pointer in device memory, while another stream has yet to fill that input.
#include "indirect.h"

__global__ void copy_through(int *dst, int *const *source) {
    dst[threadIdx.x] = (*source)[threadIdx.x];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, copy_through);
    int *input = new_device(), *out = new_device(), **table = new_device_copy(&input, 1);
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(input, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    copy_through<<<1, N, 0, consumer>>>(out, table); // second
    return finish(device_holds(out, 7));
}
