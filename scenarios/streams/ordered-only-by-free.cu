// expect: note stream-race
// Two copies are kept apart only by a cudaFree between them, which drains the device today but does not promise to.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device(), *scratch = new_device();
    cudaStream_t upload = new_stream(), reader = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    CHECK(cudaFree(scratch));
    if (!bug)
        wait_for(reader, upload);
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7));
}
