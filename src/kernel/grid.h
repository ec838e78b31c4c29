// What a kernel's threads are told of their grid, where that is more than the launch says.
#pragma once

#include "kernel/kernel.h"

// A kernel with __block_size__ is launched with a count of clusters, and its code says how large those and blocks are.
struct declared_shape {
    bool counts_clusters;
    uint32_t block[3], cluster[3]; // 0 where it is not stated
};

static inline struct kernel_launch launch_as_run(struct kernel_launch launch, const struct declared_shape *declared) {
    for (int axis = 0; axis < 3 && declared->counts_clusters; axis++) {
        launch.block[axis] = declared->block[axis] ? declared->block[axis] : 1;
        launch.grid[axis] *= declared->cluster[axis] ? declared->cluster[axis] : 1;
    }
    return launch;
}

// The driver gives a cooperative launch memory of its own for grid.sync(), and passes the address in %envreg1 and
// %envreg2. This one is made up, and where no memory is.
#define GRID_WORKSPACE (UINT64_C(0x7b) << 56 | UINT64_C(1) << 31)

static inline bool is_in_grid_workspace(uint64_t address) {
    return address >> 32 == GRID_WORKSPACE >> 32;
}
