// expect: error stream-race
// Plain cudaMemcpy between two device buffers returns before it has run, unlike its other directions.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *state = new_device(7), *snapshot = new_device();
    cudaStream_t stream = new_stream();

    delay<<<1, 1>>>();
    CHECK(cudaMemcpy(snapshot, state, BYTES, cudaMemcpyDeviceToDevice)); // first
    if (!bug)
        wait_for(stream, 0);
    CHECK(cudaMemsetAsync(state, 0, BYTES, stream)); // second
    return finish(device_holds(snapshot, 7));
}
