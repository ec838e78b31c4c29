// expect: error stream-race
// flags: -lcuda
// One stream waits for a value that another writes before its upload instead of after it.
#include "scenario.h"
#include <cuda.h>

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();
    CUdeviceptr flag = (CUdeviceptr)new_device(0, 1);
    cudaStream_t upload = new_stream(), reader = new_stream();

    if (bug)
        CHECK(cuStreamWriteValue32(upload, flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        CHECK(cuStreamWriteValue32(upload, flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));

    CHECK(cuStreamWaitValue32(reader, flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, reader)); // second
    return finish(device_holds(out, 7));
}
