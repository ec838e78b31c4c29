// expect: error unrecorded-event
// A thread queries an event that another has yet to record, is told "complete", and reads an unfinished upload.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();
    cudaStream_t upload = new_stream(), consumer = new_stream();
    cudaEvent_t uploaded;
    Signal published, consumed;

    Thread worker([&] {
        uploaded = new_event();
        delay<<<1, 1, 0, upload>>>();
        CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload));
        if (bug) {
            published.send();
            consumed.await(); // stands for losing the CPU at the worst moment
        }
        CHECK(cudaEventRecord(uploaded, upload)); // second
        published.send();
    });
    published.await();
    while (cudaEventQuery(uploaded) == cudaErrorNotReady) // first
        sleep_ms(5);
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, consumer));
    consumed.send();
    worker.join();
    return finish(device_holds(out, 7));
}
