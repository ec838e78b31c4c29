// Where the driver puts what in constant bank 0, as nvcc's output for each architecture shows.
#pragma once

#include "kernel/sass/code.h"

// Newer architectures have the high half of shared memory's generic address in a special register. We keep it here.
enum { SHARED_WINDOW_WORD = 0x1c };

// Made up, and where no memory is.
#define ARGUMENTS_WINDOW (UINT64_C(0x7a) << 56 | UINT64_C(1) << 31)

struct driver_bank {
    uint32_t block_size, grid_size; // x, y and z
    uint32_t stack_pointer;
    uint32_t local_window;     // local memory's generic address
    uint32_t arguments_window; // the arguments' generic address, where there are tensor maps
    uint32_t grid_workspace;   // its address, with the high half first
};

static inline const struct driver_bank *driver_bank_of(struct code_target target) {
    static const struct driver_bank ampere = {0, 0xc, 0x28, 0x20, 0x198, 0x8c},
                                    hopper = {0, 0xc, 0x28, 0x20, 0x198, 0x44},
                                    blackwell = {0x360, 0x370, 0x37c, 0x2f8, 0x348, 0x254};
    return target.architecture < 90 ? &ampere : target.architecture < 100 ? &hopper : &blackwell;
}
