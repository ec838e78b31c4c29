// expect: error stream-race
// A result is downloaded on the default stream, which does not wait for the non-blocking stream that computes it.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *result = new_device(), *host = new_pinned();
    cudaStream_t compute = new_stream();

    fill<<<1, N, 0, compute>>>(result, 7); // first
    other_host_work();
    if (!bug)
        CHECK(cudaStreamSynchronize(compute));
    CHECK(cudaMemcpy(host, result, BYTES, cudaMemcpyDeviceToHost)); // second

    return finish(host_holds(host, 7));
}
