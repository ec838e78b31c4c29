// expect: error stream-race
// The wait is given the stream that recorded the event instead of the stream that needs the data.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *input = new_pinned(7), *data = new_device(), *output = new_pinned();
    cudaStream_t upload = new_stream(), download = new_stream();
    cudaEvent_t uploaded = new_event();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, input, BYTES, cudaMemcpyHostToDevice, upload)); // first
    CHECK(cudaEventRecord(uploaded, upload));
    CHECK(cudaStreamWaitEvent(bug ? upload : download, uploaded));
    CHECK(cudaMemcpyAsync(output, data, BYTES, cudaMemcpyDeviceToHost, download)); // second
    return finish(host_holds(output, 7));
}
