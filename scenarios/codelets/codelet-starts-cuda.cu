// expect: error codelet-unsynchronized
// options: --codelet=first_job
// report: first_job
// The job that does not wait is also the program's first use of CUDA, so it began before there was anything to trace.
#include "scenario.h"

static __attribute__((noinline)) int *first_job(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device();
    cudaStream_t stream = new_stream();
    fill<<<1, N, 0, stream>>>(data, 7); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    return data;
}

int main(int argc, char **argv) {
    return finish(device_holds(first_job(argc, argv), 7));
}
