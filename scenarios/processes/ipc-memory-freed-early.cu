// expect: error use-after-free
// The exporter frees memory once the worker says that it has queued its read, which is not that the read is over.
#include "graph.h"
#include "peer.h"

int main(int argc, char **argv) {
    Peer peer;
    bool bug = start(argc, argv);
    if (peer.is_child()) {
        int *out = new_device(), *shared = take_memory(peer);
        cudaStream_t stream = new_stream();
        copy<<<1, N, 0, stream>>>(out, shared); // first
        if (bug) {
            outwait_gpu();
        } else {
            CHECK(cudaStreamSynchronize(stream));
            CHECK(cudaIpcCloseMemHandle(shared));
        }
        peer.send();
        peer.receive();
        return !device_holds(out, 7);
    }
    int *shared = give_memory(peer, 7);
    peer.receive();
    CHECK(cudaFree(shared)); // second
    peer.send();
    return finish(peer.succeeded());
}
