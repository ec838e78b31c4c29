// expect: error stream-race
// An event is recorded before the memset that it is meant to stand for.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(7), *host = new_pinned(7);
    cudaStream_t writer = new_stream(), reader = new_stream();
    cudaEvent_t cleared = new_event();

    if (bug)
        CHECK(cudaEventRecord(cleared, writer));
    delay<<<1, 1, 0, writer>>>();
    CHECK(cudaMemsetAsync(data, 0, BYTES, writer)); // first
    if (!bug)
        CHECK(cudaEventRecord(cleared, writer));

    CHECK(cudaEventSynchronize(cleared));
    CHECK(cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost, reader)); // second
    return finish(host_holds(host, 0));
}
