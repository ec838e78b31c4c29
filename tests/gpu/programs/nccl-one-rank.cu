// requires: has_header nccl.h
// flags: -lnccl
// launcher: env NCCL_SOCKET_IFNAME=lo
// bug: the collectives do not wait for the kernel that makes their input
// A reduction, then a send and a receive in one group, on a communication stream beside a compute stream.
#include <nccl.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int steps = 4, device = 0;
    int *gradient = new_device(), *reduced = new_device(), *received = new_device();
    cudaStream_t compute = new_stream(), communication = new_stream();
    ncclComm_t ranks;
    CHECK(ncclCommInitAll(&ranks, 1, &device));
    for (int step = 0; step < steps; step++) {
        increment<<<1, N, 0, compute>>>(gradient);
        if (!bug)
            wait_for(communication, compute);
        CHECK(ncclAllReduce(gradient, reduced, N, ncclInt, ncclSum, ranks, communication));
        wait_for(compute, communication);
        CHECK(ncclGroupStart());
        CHECK(ncclSend(reduced, N, ncclInt, 0, ranks, communication));
        CHECK(ncclRecv(received, N, ncclInt, 0, ranks, communication));
        CHECK(ncclGroupEnd());
    }
    int status = finish(
        communication, received, N, [](int) { return steps; }, 0);
    CHECK(ncclCommDestroy(ranks));
    return status;
}
