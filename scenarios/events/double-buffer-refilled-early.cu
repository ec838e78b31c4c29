// expect: error stream-race
// The consumer waits for each upload, but the uploader never waits for the consumer before it reuses a slot.
#include "scenario.h"

__global__ void consume(int *out, const int *slot) {
    out[threadIdx.x] = slot[threadIdx.x];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, consume);
    const int STEPS = 4;
    int *host = new_pinned(0, STEPS * N), *out = new_device(0, STEPS * N), *slots;
    CHECK(cudaMalloc(&slots, 2 * BYTES));
    for (int step = 0; step < STEPS; step++)
        set_all(host + step * N, step + 1);
    cudaStream_t upload = new_stream(), compute = new_stream();
    cudaEvent_t filled = new_event(), consumed[2] = {new_event(), new_event()};

    for (int step = 0; step < STEPS; step++) {
        int *slot = slots + step % 2 * N;
        if (!bug && step >= 2)
            CHECK(cudaStreamWaitEvent(upload, consumed[step % 2]));
        CHECK(cudaMemcpyAsync(slot, host + step * N, BYTES, cudaMemcpyHostToDevice, upload)); // second
        CHECK(cudaEventRecord(filled, upload));
        CHECK(cudaStreamWaitEvent(compute, filled));
        delay<<<1, 1, 0, compute>>>();
        consume<<<1, N, 0, compute>>>(out + step * N, slot); // first
        CHECK(cudaEventRecord(consumed[step % 2], compute));
    }
    bool ok = true;
    for (int step = 0; step < STEPS; step++)
        ok &= device_holds(out + step * N, step + 1);
    return finish(ok);
}
