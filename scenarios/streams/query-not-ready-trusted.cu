// expect: error stream-race
// A stream is queried once, and "not ready" is taken for success because it is not a failure.
#include "scenario.h"

// The verdict depends on the query's answer, so this must outlast any stall of the host.
__global__ void long_delay() {
    spin_ms(1000);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, long_delay);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();
    cudaStream_t upload = new_stream(), reader = new_stream();

    (bug ? long_delay : delay)<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    while (cudaStreamQuery(upload) == cudaErrorNotReady && !bug)
        sleep_ms(5);
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7));
}
