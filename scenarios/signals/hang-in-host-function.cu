// expect: error hang
// options: --timeout=2
// status: 124
// variants: static
// exclusive: yes
// A host function waits for a signal that the main thread sends only after it has synchronised that stream.
// The wait gives up after ten seconds, so that the deadlock ends by itself.
#include "scenario.h"

static void await_go(void *signal) {
    ((Signal *)signal)->await_seconds(10);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device();
    cudaStream_t stream = new_stream();
    Signal go;

    fill<<<1, N, 0, stream>>>(data, 7);
    CHECK(cudaLaunchHostFunc(stream, await_go, &go));
    if (!bug)
        go.send();
    CHECK(cudaStreamSynchronize(stream)); // first
    if (bug)
        go.send();
    return finish(device_holds(data, 7));
}
