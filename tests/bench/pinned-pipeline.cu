// pinned-pipeline staged|resident: streams 4 MiB chunks through two pairs of pinned buffers, and prints the
// microseconds that one chunk took. `staged` has the CPU fill and drain the buffers; `resident` leaves it idle.
#include <time.h>

#include "scenario.h"

const int COUNT = 1 << 20, WARM_UP = 200, CHUNKS = 2000;
const size_t CHUNK_BYTES = COUNT * sizeof(int);

__global__ void add_one(int *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

struct Slot {
    int *in = new_pinned(1, COUNT), *out = new_pinned(0, COUNT), *device = new_device(0, COUNT);
    cudaStream_t stream = new_stream();
};

static double microseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
    bool staged = argc > 1 && strcmp(argv[1], "staged") == 0;
    int *source = set_all(new int[COUNT], 1, COUNT), *sink = new int[COUNT];
    Slot slots[2];
    double began = 0;
    for (int chunk = 0; chunk < WARM_UP + CHUNKS; chunk++) {
        if (chunk == WARM_UP)
            began = microseconds();
        Slot &slot = slots[chunk % 2];
        CHECK(cudaStreamSynchronize(slot.stream));
        if (staged) {
            memcpy(sink, slot.out, CHUNK_BYTES);
            memcpy(slot.in, source, CHUNK_BYTES);
        }
        CHECK(cudaMemcpyAsync(slot.device, slot.in, CHUNK_BYTES, cudaMemcpyHostToDevice, slot.stream));
        add_one<<<COUNT / N, N, 0, slot.stream>>>(slot.device);
        CHECK(cudaMemcpyAsync(slot.out, slot.device, CHUNK_BYTES, cudaMemcpyDeviceToHost, slot.stream));
    }
    CHECK(cudaDeviceSynchronize());
    printf("%.2f\n", (microseconds() - began) / CHUNKS);
    return all_equal(staged ? sink : slots[0].out, 2, COUNT) ? 0 : 1;
}
