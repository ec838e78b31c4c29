// expect: clean
// A kernel is handed a buffer that another stream is writing, and never dereferences it.
#include "scenario.h"

__global__ void note_presence(int *dst, int *optional) {
    dst[threadIdx.x] = optional != nullptr;
}

int main(int argc, char **argv) {
    start(argc, argv, note_presence);
    int *busy = new_device(), *out = new_device();
    cudaStream_t writer = new_stream(), other = new_stream();

    delay<<<1, 1, 0, writer>>>();
    fill<<<1, N, 0, writer>>>(busy, 7);
    note_presence<<<1, N, 0, other>>>(out, busy);
    return finish(device_holds(busy, 7) && device_holds(out, 1));
}
