// expect: error stream-race
// options: --exact
// ptx-report: ranges known for 4 of 4 kernels, no blind spots
// A kernel finds its input through a pointer that another left in device memory, while a third has yet to fill that
// input.
#include "indirect.h"

__global__ void copy_through(int *dst, int *const *source) {
    dst[threadIdx.x] = (*source)[threadIdx.x];
}

__global__ void publish(int **table, int *pointer) {
    *table = pointer;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, copy_through, publish);
    int *input = new_device(), *out = new_device(), **table = (int **)new_device();
    publish<<<1, 1>>>(table, input);
    CHECK(cudaDeviceSynchronize());
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(input, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    copy_through<<<1, N, 0, consumer>>>(out, table); // second
    return finish(device_holds(out, 7));
}
