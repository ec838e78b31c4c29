// expect: error stream-race
// The consumer's stream waits for a host function, and not for the producer. Host functions may run one at a time,
// so a delay made of one would hold up both sides.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *produced = new_device(), *output = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaHostFn_t prepare = [](void *) { other_host_work(); };

    fill<<<1, N, 0, producer>>>(produced, 7); // first
    CHECK(cudaLaunchHostFunc(consumer, prepare, nullptr));
    if (!bug)
        wait_for(consumer, producer);
    copy<<<1, N, 0, consumer>>>(output, produced); // second

    return finish(device_holds(output, 7));
}
