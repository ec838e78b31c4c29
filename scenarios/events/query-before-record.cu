// expect: warning unrecorded-event
// One thread creates an event, copies, then records it. Another queries it in between and is told "complete".
// Nothing touches the data on the strength of that answer, so there is no race yet.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device();
    cudaStream_t upload = new_stream();
    cudaEvent_t uploaded;
    Signal published, queried;

    Thread worker([&] {
        uploaded = new_event();
        delay<<<1, 1, 0, upload>>>();
        CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload));
        if (bug) {
            published.send();
            queried.await(); // stands for losing the CPU at the worst moment
        }
        CHECK(cudaEventRecord(uploaded, upload)); // second
        published.send();
    });
    published.await();
    while (cudaEventQuery(uploaded) == cudaErrorNotReady) // first
        sleep_ms(5);
    queried.send();
    worker.join();
    return finish(device_holds(data, 7));
}
