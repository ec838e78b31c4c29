// expect: error stream-race
// A kernel reads what another stream uploads. The upload is short, and the host does other work before the launch.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *input = new_device(), *output = new_device();
    cudaStream_t upload = new_stream(), compute = new_stream();

    CHECK(cudaMemcpyAsync(input, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    other_host_work();
    if (!bug)
        wait_for(compute, upload);
    copy<<<1, N, 0, compute>>>(output, input); // second

    return finish(device_holds(output, 7));
}
