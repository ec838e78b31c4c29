// expect: clean
// flags: -lcuda
// requires: has_toolkit 13.0
// Data passes through a pinned buffer from one context's default stream to another's, ordered by an event.
#include "scenario.h"
#include <cuda.h>

int main(int argc, char **argv) {
    start(argc, argv);
    int *source = new_device(7), *bounce;
    CHECK(cudaHostAlloc(&bounce, BYTES, cudaHostAllocPortable));
    cudaEvent_t downloaded = new_event();
    CUdevice device;
    CUcontext second;
    CUdeviceptr target;
    CHECK(cuCtxGetDevice(&device));
    CHECK(cuCtxCreate(&second, nullptr, 0, device));
    CHECK(cuMemAlloc(&target, BYTES));
    CHECK(cuCtxPopCurrent(&second));

    delay<<<1, 1>>>();
    CHECK(cudaMemcpyAsync(bounce, source, BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaEventRecord(downloaded));

    int host[N];
    CHECK(cuCtxPushCurrent(second));
    CHECK(cuStreamWaitEvent(0, downloaded, 0));
    CHECK(cuMemcpyHtoDAsync(target, bounce, BYTES, 0));
    CHECK(cuMemcpyDtoH(host, target, BYTES));
    CHECK(cuCtxPopCurrent(&second));
    CHECK(cuCtxDestroy(second));

    // The download in the second context has told the host that this one's is over too.
    CHECK(cudaMemsetAsync(source, 0, BYTES, new_stream()));
    return finish(device_holds(source, 0) && all_equal(host, 7));
}
