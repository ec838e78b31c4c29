// Kernels made of CUB's block primitives, and those that Thrust and CUB launch themselves.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/device_ptr.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>

#define KERNEL extern "C" __global__ void

enum { THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS };

KERNEL block_sum(int *sums, const int *in, int n) {
    int items[ITEMS], first = blockIdx.x * TILE;
    cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_STRIPED>().Load(in + first, items, n - first, 0);
    int sum = cub::BlockReduce<int, THREADS>().Sum(items);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

KERNEL block_prefix_sum(int *out, const int *in, int n) {
    int items[ITEMS], first = blockIdx.x * TILE;
    cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(in + first, items, n - first, 0);
    cub::BlockScan<int, THREADS>().ExclusiveSum(items, items);
    cub::BlockStore<int, THREADS, ITEMS, cub::BLOCK_STORE_WARP_TRANSPOSE>().Store(out + first, items, n - first);
}

KERNEL block_sort(int *out, int *in) {
    int keys[ITEMS];
    cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_VECTORIZE>().Load(in + blockIdx.x * TILE, keys);
    cub::BlockRadixSort<int, THREADS, ITEMS>().Sort(keys);
    cub::BlockStore<int, THREADS, ITEMS, cub::BLOCK_STORE_VECTORIZE>().Store(out + blockIdx.x * TILE, keys);
}

struct negate_in_place {
    __device__ void operator()(double &value) const {
        value = -value;
    }
};

void instantiate(int *ints, double *doubles, int n, void *scratch, size_t scratch_size) {
    thrust::fill_n(thrust::device_pointer_cast(ints), n, 7);
    thrust::for_each_n(thrust::device_pointer_cast(doubles), n, negate_in_place());
    cub::DeviceReduce::Sum(scratch, scratch_size, ints, ints + n, n);
}
