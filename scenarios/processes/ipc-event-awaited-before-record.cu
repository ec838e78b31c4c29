// expect: error unrecorded-event
// report: in another process
// The worker is told to go on before the event is recorded, so its wait takes no record.
#include "peer.h"

int main(int argc, char **argv) {
    Peer peer;
    bool bug = start(argc, argv);
    cudaStream_t stream = new_stream();
    if (peer.is_child()) {
        int *out = new_device(), *shared = take_memory(peer);
        cudaEvent_t filled = take_event(peer);
        peer.send();
        peer.receive();
        CHECK(cudaStreamWaitEvent(stream, filled)); // first
        copy<<<1, N, 0, stream>>>(out, shared);
        peer.send();
        return !device_holds(out, 7);
    }
    int *shared = give_memory(peer);
    cudaEvent_t filled = give_event(peer);
    peer.receive();
    delay<<<1, 1, 0, stream>>>();
    fill<<<1, N, 0, stream>>>(shared, 7);
    if (!bug)
        CHECK(cudaEventRecord(filled, stream));
    peer.send();
    peer.receive();
    if (bug)
        CHECK(cudaEventRecord(filled, stream)); // second
    return finish(peer.succeeded());
}
