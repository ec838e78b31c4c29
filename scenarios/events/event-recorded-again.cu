// expect: error stream-race
// Two producers share one event. A wait sees only the latest record, so the earlier producer is not waited for.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(0, 2 * N), *out = new_device(0, 2 * N);
    cudaStream_t slow = new_stream(), fast = new_stream(), reader = new_stream();
    cudaEvent_t ready = new_event();

    delay<<<1, 1, 0, slow>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, slow)); // first
    CHECK(cudaEventRecord(ready, slow));
    if (!bug)
        CHECK(cudaStreamWaitEvent(reader, ready));
    CHECK(cudaMemcpyAsync(data + N, host, BYTES, cudaMemcpyHostToDevice, fast));
    CHECK(cudaEventRecord(ready, fast));
    CHECK(cudaStreamWaitEvent(reader, ready));

    CHECK(cudaMemcpyAsync(out, data, 2 * BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7, 2 * N));
}
