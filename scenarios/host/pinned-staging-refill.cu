// expect: error host-race
// The host writes the next batch into a pinned staging buffer that a queued upload has not read yet.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *staging = new_pinned(1), *batch1 = new_device(), *batch2 = new_device();
    cudaStream_t stream = new_stream();
    cudaEvent_t uploaded = new_event();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(batch1, staging, BYTES, cudaMemcpyHostToDevice, stream)); // first
    CHECK(cudaEventRecord(uploaded, stream));
    if (!bug)
        CHECK(cudaEventSynchronize(uploaded));
    for (int i = 0; i < N; i++)
        staging[i] = 2; // second
    CHECK(cudaMemcpyAsync(batch2, staging, BYTES, cudaMemcpyHostToDevice, stream));

    return finish(device_holds(batch1, 1) && device_holds(batch2, 2));
}
