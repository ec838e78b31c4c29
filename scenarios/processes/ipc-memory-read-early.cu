// expect: error stream-race
// report: which the two processes share
// A worker reads memory that it opened by an IPC handle, without waiting on the event that came with it.
#include "peer.h"

int main(int argc, char **argv) {
    Peer peer;
    bool bug = start(argc, argv);
    cudaStream_t stream = new_stream();
    if (peer.is_child()) {
        int *out = new_device();
        int *shared = take_memory(peer);
        cudaEvent_t filled = take_event(peer);
        peer.send();
        peer.receive();
        if (!bug)
            CHECK(cudaStreamWaitEvent(stream, filled));
        copy<<<1, N, 0, stream>>>(out, shared); // second
        return !device_holds(out, 7);
    }
    int *shared = give_memory(peer);
    cudaEvent_t filled = give_event(peer);
    peer.receive();
    delay<<<1, 1, 0, stream>>>();
    fill<<<1, N, 0, stream>>>(shared, 7); // first
    CHECK(cudaEventRecord(filled, stream));
    peer.send();
    return finish(peer.succeeded());
}
