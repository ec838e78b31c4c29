// expect: error stream-race
// A host function announces an upload, but is queued before it instead of after it.
#include "scenario.h"

static void announce(void *signal) {
    ((Signal *)signal)->send();
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();
    cudaStream_t upload = new_stream(), reader = new_stream();
    Signal uploaded;

    if (bug)
        CHECK(cudaLaunchHostFunc(upload, announce, &uploaded));
    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        CHECK(cudaLaunchHostFunc(upload, announce, &uploaded));

    bool announced = uploaded.await_seconds(20);
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7) && announced);
}
