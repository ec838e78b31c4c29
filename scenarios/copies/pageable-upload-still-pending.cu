// expect: error stream-race
// Plain cudaMemcpy from pageable memory returns once the data is staged, which may be before it reaches the device.
// The window cannot be widened, so the result is nearly always right.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device(), host[N];
    cudaStream_t stream = new_stream();

    CHECK(cudaMemcpy(data, set_all(host, 7), BYTES, cudaMemcpyHostToDevice)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(0));
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, stream)); // second
    return finish(device_holds(out, 7));
}
