// flags: -lcurand
// bug: the generator refills a buffer without waiting for the kernel that reads it
// One stream draws points into two buffers in turn, and another counts those inside a circle.
#include <curand.h>

#include "program.h"

__global__ void count_inside(int *inside, const float2 *points) {
    float2 point = points[blockIdx.x * blockDim.x + threadIdx.x];
    if (point.x * point.x + point.y * point.y < 1)
        atomicAdd(inside, 1);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int count = 1 << 16, rounds = 8;
    float2 *points[] = {device_zeros<float2>(count), device_zeros<float2>(count)};
    int *inside = device_zeros<int>(1);
    cudaStream_t drawing = new_stream(), counting = new_stream();
    cudaEvent_t counted[] = {new_event(), new_event()};
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW));
    CHECK(curandSetStream(generator, drawing));
    for (int round = 0; round < rounds; round++) {
        if (!bug)
            CHECK(cudaStreamWaitEvent(drawing, counted[round % 2]));
        CHECK(curandGenerateUniform(generator, (float *)points[round % 2], 2 * count));
        wait_for(counting, drawing);
        count_inside<<<count / N, N, 0, counting>>>(inside, points[round % 2]);
        CHECK(cudaEventRecord(counted[round % 2], counting));
    }
    return finish(
        counting, inside, 1, [](int) { return M_PI / 4 * count * rounds; }, 1e-2);
}
