// expect: clean
// allow: warning host-race
// The host polls a flag in mapped memory that a kernel sets, then reads the value that the kernel wrote before it.
#include "scenario.h"

struct Mailbox {
    int value, ready;
};

__global__ void publish(volatile Mailbox *mailbox) {
    mailbox->value = 7;
    __threadfence_system();
    mailbox->ready = 1;
}

int main(int argc, char **argv) {
    start(argc, argv, publish);
    Mailbox *mailbox, *on_device;
    CHECK(cudaHostAlloc(&mailbox, sizeof *mailbox, cudaHostAllocMapped));
    CHECK(cudaHostGetDevicePointer(&on_device, mailbox, 0));
    *mailbox = {};
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    publish<<<1, 1, 0, stream>>>(on_device);
    for (int polls = 0; polls < 10000 && !__atomic_load_n(&mailbox->ready, __ATOMIC_ACQUIRE); polls++)
        sleep_ms(2);
    bool ok = mailbox->value == 7;
    CHECK(cudaStreamSynchronize(stream));
    return finish(ok);
}
