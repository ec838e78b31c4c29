// expect: error stream-race
// A third stream's finished wait for an event that another process may record has nothing to do with the race.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream(), exchange = new_stream();
    cudaEvent_t shared;
    CHECK(cudaEventCreateWithFlags(&shared, cudaEventDisableTiming | cudaEventInterprocess));

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(data, 7); // first
    CHECK(cudaStreamWaitEvent(exchange, shared));
    CHECK(cudaStreamSynchronize(exchange));
    if (!bug)
        wait_for(consumer, producer);
    copy<<<1, N, 0, consumer>>>(out, data); // second
    return finish(device_holds(out, 7));
}
