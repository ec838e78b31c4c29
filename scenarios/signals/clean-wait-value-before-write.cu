// expect: clean
// flags: -lcuda
// A stream's wait for a value, and the download behind it, are submitted before the upload and the write that they
// await.
#include "scenario.h"
#include <cuda.h>

int main(int argc, char **argv) {
    start(argc, argv);
    int *input = new_pinned(7), *output = new_pinned(), *flag = new_pinned(0, 1), *data = new_device();
    cudaStream_t upload = new_stream(), download = new_stream();

    // CUDA cannot see this order and may queue the write behind the wait. The host can then end the deadlock.
    Signal finished;
    Thread watchdog([&] {
        if (!finished.await_seconds(10))
            *(volatile int *)flag = 1;
    });

    CHECK(cuStreamWaitValue32(download, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
    CHECK(cudaMemcpyAsync(output, data, BYTES, cudaMemcpyDeviceToHost, download));
    CHECK(cudaMemcpyAsync(data, input, BYTES, cudaMemcpyHostToDevice, upload));
    CHECK(cuStreamWriteValue32(upload, (CUdeviceptr)flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));

    bool ok = host_holds(output, 7);
    finished.send();
    watchdog.join();
    return finish(ok);
}
