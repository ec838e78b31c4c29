// expect: clean
// A double-buffer loop waits on each slot's event before its first record, when there is nothing to wait for yet.
#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int STEPS = 4;
    int *slots[2] = {new_device(), new_device()}, *out = new_device(0, STEPS * N);
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaEvent_t filled = new_event(), consumed[2] = {new_event(), new_event()};

    for (int step = 0; step < STEPS; step++) {
        CHECK(cudaStreamWaitEvent(producer, consumed[step % 2]));
        fill<<<1, N, 0, producer>>>(slots[step % 2], step + 1);
        CHECK(cudaEventRecord(filled, producer));
        CHECK(cudaStreamWaitEvent(consumer, filled));
        delay<<<1, 1, 0, consumer>>>();
        copy<<<1, N, 0, consumer>>>(out + step * N, slots[step % 2]);
        CHECK(cudaEventRecord(consumed[step % 2], consumer));
    }
    bool ok = true;
    for (int step = 0; step < STEPS; step++)
        ok &= device_holds(out + step * N, step + 1);
    return finish(ok);
}
