// expect: error host-race
// Each block writes a pinned buffer that it finds in a table on the device. The host reads the last one too soon.
#include "scenario.h"

const int BUFFERS = 100;

__global__ void fill_each(int *const *buffers, int value) {
    buffers[blockIdx.x][threadIdx.x] = value;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_each);
    int *buffers[BUFFERS], **table = (int **)new_device();
    for (int *&buffer : buffers)
        buffer = new_pinned();
    CHECK(cudaMemcpy(table, buffers, sizeof buffers, cudaMemcpyHostToDevice));

    delay<<<1, 1>>>();
    fill_each<<<BUFFERS, N>>>(table, 7); // first
    if (!bug)
        CHECK(cudaDeviceSynchronize());
    bool ok = buffers[BUFFERS - 1][5] == 7; // second
    CHECK(cudaDeviceSynchronize());
    return finish(ok);
}
