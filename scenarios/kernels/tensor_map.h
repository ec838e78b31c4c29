// A kernel that copies a row of N ints through two tensor maps.
#pragma once

#include <cuda.h>

#include "scenario.h"

// Every other N ints of `data`, for two rows.
inline CUtensorMap map_of_rows(int *data) {
    const cuuint64_t sizes[] = {N, 2}, pitch = 2 * BYTES;
    const cuuint32_t box[] = {N, 1}, steps[] = {1, 1};
    CUtensorMap map;
    CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, data, sizes, &pitch, box, steps,
                                 CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

// One thread in each block, and a block for each row. Its wait is bounded.
__global__ void copy_rows(const __grid_constant__ CUtensorMap to, const __grid_constant__ CUtensorMap from) {
    __shared__ alignas(128) int row[N];
    __shared__ unsigned long long arrival;
    unsigned tile = __cvta_generic_to_shared(row), barrier = __cvta_generic_to_shared(&arrival), arrived = 0;
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(BYTES));
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];" ::"r"(
            tile),
        "l"(&from), "r"(blockIdx.x), "r"(barrier));
    for (int tries = 0; tries < 1000000 && !arrived; tries++)
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
                     : "=r"(arrived)
                     : "r"(barrier));
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, %1}], [%2];" ::"l"(&to),
                 "r"(blockIdx.x), "r"(tile));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}
