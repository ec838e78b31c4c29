// expect: error stream-race
// flags: -lnccl
// variants: static
// requires: has_header nccl.h
// launcher: env NCCL_SOCKET_IFNAME=lo
// report: the send buffer of ncclSend
// A rank sends to itself, in a group, what a kernel on another stream has yet to write.
#include <nccl.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int device = 0;
    int *sent = new_device(), *received = new_device();
    cudaStream_t compute = new_stream(), communication = new_stream();
    ncclComm_t ranks;
    CHECK(ncclCommInitAll(&ranks, 1, &device));
    auto exchange = [&] {
        CHECK(ncclGroupStart());
        CHECK(ncclSend(sent, N, ncclInt, 0, ranks, communication));
        CHECK(ncclRecv(received, N, ncclInt, 0, ranks, communication));
        CHECK(ncclGroupEnd());
    };
    exchange();
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, compute>>>();
    fill<<<1, N, 0, compute>>>(sent, 7); // first
    if (!bug)
        wait_for(communication, compute);
    exchange(); // second
    bool ok = device_holds(received, 7);
    CHECK(ncclCommDestroy(ranks));
    return finish(ok);
}
