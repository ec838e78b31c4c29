// expect: error stream-race
// Two uploads have an event each, and the reader of one waits for the other's.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *weights = new_device(), *biases = new_device(), *out = new_device();
    cudaStream_t slow = new_stream(), fast = new_stream(), reader = new_stream();
    cudaEvent_t weights_ready = new_event(), biases_ready = new_event();

    CHECK(cudaMemcpyAsync(biases, host, BYTES, cudaMemcpyHostToDevice, fast));
    CHECK(cudaEventRecord(biases_ready, fast));
    delay<<<1, 1, 0, slow>>>();
    CHECK(cudaMemcpyAsync(weights, host, BYTES, cudaMemcpyHostToDevice, slow)); // first
    CHECK(cudaEventRecord(weights_ready, slow));

    CHECK(cudaStreamWaitEvent(reader, bug ? biases_ready : weights_ready));
    CHECK(cudaMemcpyAsync(out, weights, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7));
}
