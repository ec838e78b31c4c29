// expect: error host-race
// A host function rightly writes one half of a pinned page. The program then refills the other half too early.
#include "scenario.h"

static Signal logged;

static void log_progress(void *progress) {
    *(int *)progress = 1;
    logged.send();
}

__global__ void long_delay() {
    spin_ms(300);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, long_delay);
    int *progress = new_pinned(7, 2 * N), *staging = progress + N, *device = new_device();
    cudaStream_t upload = new_stream(), logger = new_stream();

    long_delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(device, staging, BYTES, cudaMemcpyHostToDevice, upload)); // first
    CHECK(cudaLaunchHostFunc(logger, log_progress, progress));
    logged.await();
    sleep_ms(50);
    if (!bug)
        CHECK(cudaStreamSynchronize(upload));
    staging[0] = 8; // second
    return finish(device_holds(device, 7));
}
