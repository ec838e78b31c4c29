// expect: error stream-race
// Destroying a stream is taken to finish its work. The next stream, which may get the same handle, overtakes it.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();

    cudaStream_t upload = new_stream();
    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(upload));
    CHECK(cudaStreamDestroy(upload));

    cudaStream_t reader = new_stream();
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7));
}
