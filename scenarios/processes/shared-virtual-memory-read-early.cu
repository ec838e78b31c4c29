// expect: error stream-race
// report: which the two processes share
// flags: -lcuda
// A worker reads virtual memory that it got by a descriptor, without waiting on the event that came with it.
#include "memory/virtual_memory.h"
#include "peer.h"

static int *share_mapping(Peer &peer) {
    const CUmemAllocationHandleType type = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    CUmemAllocationProp properties = device_properties();
    CUmemGenericAllocationHandle memory;
    size_t size;
    int descriptor = -1;
    properties.requestedHandleTypes = type;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    if (!peer.is_child()) {
        CHECK(cuMemCreate(&memory, size, &properties, 0));
        CHECK(cuMemExportToShareableHandle(&descriptor, memory, type, 0));
    }
    peer.hand_down(&descriptor);
    if (peer.is_child())
        CHECK(cuMemImportFromShareableHandle(&memory, (void *)(intptr_t)descriptor, type));
    return (int *)map_memory(memory, size).address;
}

int main(int argc, char **argv) {
    Peer peer;
    bool bug = start(argc, argv);
    cudaStream_t stream = new_stream();
    if (peer.is_child()) {
        int *out = new_device();
        int *shared = share_mapping(peer);
        cudaEvent_t filled = take_event(peer);
        peer.send();
        peer.receive();
        if (!bug)
            CHECK(cudaStreamWaitEvent(stream, filled));
        copy<<<1, N, 0, stream>>>(out, shared); // second
        return !device_holds(out, 7);
    }
    int *shared = share_mapping(peer);
    cudaEvent_t filled = give_event(peer);
    peer.receive();
    delay<<<1, 1, 0, stream>>>();
    fill<<<1, N, 0, stream>>>(shared, 7); // first
    CHECK(cudaEventRecord(filled, stream));
    peer.send();
    return finish(peer.succeeded());
}
