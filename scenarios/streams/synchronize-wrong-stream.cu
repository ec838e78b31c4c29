// expect: error stream-race
// The host synchronises the default stream, which does not cover the non-blocking stream that is still downloading.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(7), *host = new_pinned();
    cudaStream_t download = new_stream();

    delay<<<1, 1, 0, download>>>();
    CHECK(cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost, download)); // first
    CHECK(cudaStreamSynchronize(bug ? 0 : download));
    CHECK(cudaMemset(data, 0, BYTES)); // second
    return finish(host_holds(host, 7));
}
