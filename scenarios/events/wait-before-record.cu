// expect: error unrecorded-event
// A consumer waits on an event before the producer's thread has recorded it, so the wait does nothing.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaEvent_t ready = new_event();
    Signal consumed, recorded;

    Thread worker([&] {
        if (bug)
            consumed.await(); // stands for slow preparation on the host
        delay<<<1, 1, 0, producer>>>();
        fill<<<1, N, 0, producer>>>(data, 7);
        CHECK(cudaEventRecord(ready, producer)); // second
        recorded.send();
    });
    if (!bug)
        recorded.await();
    CHECK(cudaStreamWaitEvent(consumer, ready)); // first
    copy<<<1, N, 0, consumer>>>(out, data);
    consumed.send();
    worker.join();
    return finish(device_holds(out, 7));
}
