// expect: clean
// A host function prepares the source of an upload that is already queued behind it, from a download before it.
#include "scenario.h"

static void add_one(void *staging) {
    for (int i = 0; i < N; i++)
        ((int *)staging)[i]++;
}

int main(int argc, char **argv) {
    start(argc, argv);
    int *device = new_device(7), *staging = new_pinned();
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(staging, device, BYTES, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaLaunchHostFunc(stream, add_one, staging));
    CHECK(cudaMemcpyAsync(device, staging, BYTES, cudaMemcpyHostToDevice, stream));

    return finish(device_holds(device, 8));
}
