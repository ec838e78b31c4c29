// expect: error stream-race
// report: which the two processes share
// A worker reads memory of an exported pool, without waiting on the event that came with it.
#include "peer.h"

static int *give_from_pool(Peer &peer, cudaStream_t stream) {
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor};
    cudaMemPool_t pool;
    cudaMemPoolPtrExportData data;
    int descriptor, *memory;
    properties.location.type = cudaMemLocationTypeDevice;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    CHECK(cudaMemPoolExportToShareableHandle(&descriptor, pool, properties.handleTypes, 0));
    CHECK(cudaMallocFromPoolAsync(&memory, BYTES, pool, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemPoolExportPointer(&data, memory));
    peer.hand_down(&descriptor);
    peer.send(data);
    return memory;
}

static int *take_from_pool(Peer &peer) {
    cudaMemPool_t pool;
    int descriptor = -1;
    void *memory;
    peer.hand_down(&descriptor);
    cudaMemPoolPtrExportData data = peer.receive<cudaMemPoolPtrExportData>();
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    CHECK(cudaMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)descriptor,
                                               cudaMemHandleTypePosixFileDescriptor, 0));
    CHECK(cudaMemPoolSetAccess(pool, &access, 1));
    CHECK(cudaMemPoolImportPointer(&memory, pool, &data));
    return (int *)memory;
}

int main(int argc, char **argv) {
    Peer peer;
    bool bug = start(argc, argv);
    cudaStream_t stream = new_stream();
    if (peer.is_child()) {
        int *out = new_device();
        int *shared = take_from_pool(peer);
        cudaEvent_t filled = take_event(peer);
        peer.send();
        peer.receive();
        if (!bug)
            CHECK(cudaStreamWaitEvent(stream, filled));
        copy<<<1, N, 0, stream>>>(out, shared); // second
        return !device_holds(out, 7);
    }
    int *shared = give_from_pool(peer, stream);
    cudaEvent_t filled = give_event(peer);
    peer.receive();
    delay<<<1, 1, 0, stream>>>();
    fill<<<1, N, 0, stream>>>(shared, 7); // first
    CHECK(cudaEventRecord(filled, stream));
    peer.send();
    return finish(peer.succeeded());
}
