// bug: the total does not wait for the streams that sum the segments
// Four streams each reduce a quarter of one array into neighbouring words, with scratch memory from the pool.
#include <cub/device/device_reduce.cuh>

#include "program.h"

static void sum(int *total, const int *values, int count, cudaStream_t stream) {
    void *scratch = nullptr;
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, values, total, count, stream));
    CHECK(cudaMallocAsync(&scratch, bytes, stream));
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, values, total, count, stream));
    CHECK(cudaFreeAsync(scratch, stream));
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int segments = 4, length = 1 << 18;
    int *values = device_array<int>(segments * length, [](int i) { return i % 4; });
    int *partial = device_zeros<int>(segments), *total = device_zeros<int>(1);
    cudaStream_t collector = new_stream();
    for (int segment = 0; segment < segments; segment++) {
        cudaStream_t stream = new_stream();
        sum(partial + segment, values + segment * length, length, stream);
        if (!bug)
            wait_for(collector, stream);
    }
    sum(total, partial, segments, collector);
    return finish(
        collector, total, 1, [](int) { return 6 * length; }, 0);
}
