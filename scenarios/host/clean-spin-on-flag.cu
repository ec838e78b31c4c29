// expect: clean
// The host spins, without a pause, on a flag in pinned memory that a kernel sets when it has done its work.
#include "scenario.h"

__global__ void work_then_signal(volatile int *done) {
    spin_ms(20);
    __threadfence_system();
    *done = 1;
}

int main(int argc, char **argv) {
    start(argc, argv, work_then_signal);
    volatile int *done = new_pinned(0, 1);
    cudaStream_t stream = new_stream();

    work_then_signal<<<1, 1, 0, stream>>>(done);
    for (time_t deadline = time(nullptr) + 10; !*done && time(nullptr) < deadline;) {
    }
    bool seen = *done;

    CHECK(cudaStreamSynchronize(stream));
    return finish(seen);
}
