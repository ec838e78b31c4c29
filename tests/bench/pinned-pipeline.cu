// Streams 4 MiB chunks through two pairs of pinned buffers; the unit is one chunk.
// `staged` has the CPU fill and drain the buffers; `resident` leaves it idle.
#include "workloads.h"

const int COUNT = 1 << 20;
const size_t CHUNK_BYTES = COUNT * sizeof(int);

__global__ void add_one(int *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

struct Slot {
    int *in = new_pinned(1, COUNT), *out = new_pinned(0, COUNT), *device = new_device(0, COUNT);
    cudaStream_t stream = new_stream();
};

template <bool STAGED> static double pipeline() {
    int *source = set_all(new int[COUNT], 1, COUNT), *sink = new int[COUNT];
    Slot slots[2];
    int chunk = 0;
    double microseconds = time_unit([&] {
        Slot &slot = slots[chunk++ % 2];
        CHECK(cudaStreamSynchronize(slot.stream));
        if (STAGED) {
            memcpy(sink, slot.out, CHUNK_BYTES);
            memcpy(slot.in, source, CHUNK_BYTES);
        }
        CHECK(cudaMemcpyAsync(slot.device, slot.in, CHUNK_BYTES, cudaMemcpyHostToDevice, slot.stream));
        add_one<<<COUNT / N, N, 0, slot.stream>>>(slot.device);
        CHECK(cudaMemcpyAsync(slot.out, slot.device, CHUNK_BYTES, cudaMemcpyDeviceToHost, slot.stream));
        return 1;
    });
    CHECK(!all_equal(STAGED ? sink : slots[0].out, 2, COUNT));
    return microseconds;
}

int main(int argc, char **argv) {
    const Workload workloads[] = {{"staged", pipeline<true>}, {"resident", pipeline<false>}};
    return run_workloads(argc, argv, workloads);
}
