// expect: error stream-race
// A cooperative launch is taken to wait for the whole device, but it is ordered only within its stream.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();
    void *arguments[] = {&out, &data};

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(data, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    CHECK(cudaLaunchCooperativeKernel((void *)copy, 1, N, arguments, 0, consumer)); // second
    return finish(device_holds(out, 7));
}
