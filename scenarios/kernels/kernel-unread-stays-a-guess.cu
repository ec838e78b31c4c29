// expect: warning stream-race
// variants: machine-code
// environment: STREAMSAN_NVDISASM=none
// record: no
// report: --confirm settles it
// A kernel reads an unfinished upload. With no PTX and no disassembler, only its arguments suggest what it touches.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *input = new_device(), *output = new_device();
    cudaStream_t upload = new_stream(), compute = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(input, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(compute, upload);
    copy<<<1, N, 0, compute>>>(output, input); // second
    return finish(device_holds(output, 7));
}
