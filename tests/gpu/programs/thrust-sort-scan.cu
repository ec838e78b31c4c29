// bug: the sum does not wait for the stream that scans
// Thrust sorts on one stream and scans on another, with its own temporary memory; a third step adds the two.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int count = 1 << 16;
    int *keys = device_array<int>(count, [](int i) { return i * 31 % count; });
    int *ranks = device_array<int>(count, [](int) { return 1; }), *sums = device_zeros<int>(count);
    cudaStream_t sorting = new_stream(), scanning = new_stream();

    thrust::sort(thrust::cuda::par_nosync.on(sorting), keys, keys + count);
    thrust::exclusive_scan(thrust::cuda::par_nosync.on(scanning), ranks, ranks + count, ranks);
    thrust::transform(thrust::cuda::par_nosync.on(scanning), ranks, ranks + count, ranks, ranks,
                      cuda::std::plus<int>());
    if (!bug)
        wait_for(sorting, scanning);
    thrust::transform(thrust::cuda::par_nosync.on(sorting), keys, keys + count, ranks, sums, cuda::std::plus<int>());
    return finish(
        sorting, sums, count, [](int i) { return 3 * i; }, 0);
}
