// expect: clean
// The host fills the upper half of a pinned page while an upload of the lower half is queued, and reads that half.
#include <stdint.h>

#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int half = 2048 / sizeof(int);
    int *block = new_pinned(1, 4 * half), *device = new_device(0, 2 * half);
    int *page = (int *)(((uintptr_t)block + 4095) / 4096 * 4096);
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(device, page, half * sizeof(int), cudaMemcpyHostToDevice, stream));
    for (int i = 0; i < half; i++)
        page[half + i] = page[i] + 1;
    CHECK(cudaMemcpyAsync(device + half, page + half, half * sizeof(int), cudaMemcpyHostToDevice, stream));

    return finish(device_holds(device, 1, half) && device_holds(device + half, 2, half));
}
