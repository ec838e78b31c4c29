// The corpus on the CPU, one thread after another. No address in it depends on what another thread computes.
#include <algorithm>
#include <cstring>

#define __global__
#define __device__
#define __shared__ static
#define __noinline__ __attribute__((noinline))

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
};
struct alignas(16) float4 {
    float x, y, z, w;
};
static dim3 threadIdx, blockIdx, blockDim, gridDim;
using std::max;
using std::min;

#include "unit/kernels/case.cuh"

static void __syncthreads() {}
static float __shfl_down_sync(unsigned, float value, int) {
    return value;
}
template <class T> static T atomicAdd(T *address, T) {
    case_record_atomic(address, sizeof *address);
    return 0;
}

template <class T> static void pack(unsigned char *bytes, size_t &size, const T &argument) {
    size = (size + alignof(T) - 1) / alignof(T) * alignof(T);
    memcpy(bytes + size, &argument, sizeof argument);
    size += sizeof argument;
}

static bool advance(dim3 &index, dim3 size) {
    return (index.x = (index.x + 1) % size.x) || (index.y = (index.y + 1) % size.y) ||
           (index.z = (index.z + 1) % size.z);
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, typename same<Parameters>::type... arguments) {
    gridDim = grid;
    blockDim = block;
    threadIdx = blockIdx = dim3(0, 0, 0);
    do
        kernel(arguments...);
    while (advance(threadIdx, block) || advance(blockIdx, grid));

    unsigned char bytes[4096] = {};
    size_t size = 0;
    (pack(bytes, size, arguments), ...);
    const uint32_t grid_size[] = {grid.x, grid.y, grid.z}, block_size[] = {block.x, block.y, block.z};
    case_launched(grid_size, block_size, bytes, size);
}

#include "unit/kernels/corpus/all.cuh"
