// expect: error stream-race
// A step's kernel does not wait for the step's upload. The program names its streams and phases with NVTX.
#include <nvtx3/nvToolsExtCudaRt.h>

#include "scenario.h"

int main(int argc, char **argv) {
    nvtxRangePushA("train"); // before CUDA starts
    bool bug = start(argc, argv);
    int *input = new_pinned(7), *data = new_device(), *output = new_device();
    cudaStream_t loader = new_stream(), compute = new_stream();
    nvtxNameCudaStreamA(loader, "loader");
    nvtxNameCudaStreamA(compute, "compute");

    nvtxRangePushA("prefetch");
    delay<<<1, 1, 0, loader>>>();
    CHECK(cudaMemcpyAsync(data, input, BYTES, cudaMemcpyHostToDevice, loader)); // first
    nvtxRangePop();

    nvtxRangePushA("forward");
    if (!bug)
        wait_for(compute, loader);
    copy<<<1, N, 0, compute>>>(output, data); // second
    nvtxRangePop();

    nvtxRangePop();
    return finish(device_holds(output, 7));
}
