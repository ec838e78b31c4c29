// expect: error stream-race
// Two kernels of one stream use a buffer that another is filling. One wait cures both, so they are one finding.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(data, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    copy<<<1, N, 0, consumer>>>(out, data); // second
    increment<<<1, N, 0, consumer>>>(data);
    return finish(device_holds(out, 7) && device_holds(data, 8));
}
