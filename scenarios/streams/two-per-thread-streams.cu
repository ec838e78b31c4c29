// expect: error stream-race
// Two threads use the handle cudaStreamPerThread as if it named one stream.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();

    delay<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, cudaStreamPerThread)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));

    Thread reader([&] {
        CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, cudaStreamPerThread)); // second
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
    reader.join();
    return finish(device_holds(out, 7));
}
