// expect: clean
// A host function reads a finished download and wakes the main thread, which then uses the data on another stream.
#include "scenario.h"

struct Handoff {
    int *host;
    bool arrived;
    Signal checked;
};

static void on_downloaded(void *argument) {
    Handoff *handoff = (Handoff *)argument;
    handoff->arrived = all_equal(handoff->host, 7);
    handoff->checked.send();
}

int main(int argc, char **argv) {
    start(argc, argv);
    int *data = new_device(), *out = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();
    Handoff handoff = {new_pinned(), false, {}};

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(data, 7);
    CHECK(cudaMemcpyAsync(handoff.host, data, BYTES, cudaMemcpyDeviceToHost, producer));
    CHECK(cudaLaunchHostFunc(producer, on_downloaded, &handoff));

    // A failed stream never runs its host function, so the wait has a limit.
    bool ok = handoff.checked.await_seconds(20) && handoff.arrived && handoff.host[0] == 7;
    copy<<<1, N, 0, consumer>>>(out, data);
    return finish(device_holds(out, 7) && ok);
}
