// expect: error stream-race
// Data moves through a registered host buffer, and the upload does not wait for the download.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const size_t page = sysconf(_SC_PAGESIZE);
    int *source = new_device(7), *target = new_device(), *bounce = set_all((int *)aligned_alloc(page, page), 0);
    CHECK(cudaHostRegister(bounce, page, cudaHostRegisterDefault));
    cudaStream_t download = new_stream(), upload = new_stream();

    delay<<<1, 1, 0, download>>>();
    CHECK(cudaMemcpyAsync(bounce, source, BYTES, cudaMemcpyDeviceToHost, download)); // first
    if (!bug)
        wait_for(upload, download);
    CHECK(cudaMemcpyAsync(target, bounce, BYTES, cudaMemcpyHostToDevice, upload)); // second

    bool ok = device_holds(target, 7);
    CHECK(cudaHostUnregister(bounce));
    return finish(ok);
}
