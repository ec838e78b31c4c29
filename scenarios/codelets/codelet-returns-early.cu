// expect: error codelet-unsynchronized
// options: --codelet=run_job
// report: run_job
// A home-made worker counts a job as done when its function returns, but the job's kernel may still be running.
#include "scenario.h"

static bool bug;

static __attribute__((noinline)) void run_job(int *data, cudaStream_t stream) {
    increment<<<1, N, 0, stream>>>(data); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv) {
    bug = start(argc, argv);
    int *data = new_device();
    Thread worker([=] {
        cudaStream_t stream = new_stream();
        for (int job = 0; job < 3; job++)
            run_job(data, stream);
    });
    worker.join();
    return finish(device_holds(data, 3));
}
