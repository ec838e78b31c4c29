// expect: error host-race
// The host copies a result out of a pinned buffer before it has waited for the download.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *result = new_device(7), *pinned = new_pinned(), kept[N];
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(pinned, result, BYTES, cudaMemcpyDeviceToHost, stream)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    memcpy(kept, pinned, BYTES); // second

    return finish(host_holds(kept, 7));
}
