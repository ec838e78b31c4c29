// expect: error stream-race
// flags: -lcuda
// A producer counts its batches in memory, and the consumer of the second waits only for the count of the first.
#include "scenario.h"
#include <cuda.h>

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *first = new_device(), *second = new_device(), *out = new_device();
    CUdeviceptr done = (CUdeviceptr)new_device(0, 1);
    cudaStream_t producer = new_stream(), consumer = new_stream();

    fill<<<1, N, 0, producer>>>(first, 7);
    CHECK(cuStreamWriteValue32(producer, done, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(second, 8); // first
    CHECK(cuStreamWriteValue32(producer, done, 2, CU_STREAM_WRITE_VALUE_DEFAULT));

    CHECK(cuStreamWaitValue32(consumer, done, bug ? 1 : 2, CU_STREAM_WAIT_VALUE_GEQ));
    copy<<<1, N, 0, consumer>>>(out, second); // second
    return finish(device_holds(out, 8));
}
