// Each launched kernel's name and parameter layout, asked of the driver and sent once.
#pragma once

#include "cuda/decoders.h"

struct known_kernel {
    uint32_t id, image;
    uint32_t arguments_size, parameter_count;
    uint64_t name_hash;
    struct parameter_item parameters[];
};

// `handle` is a CUfunction or a CUkernel. The result stays valid for good.
const struct known_kernel *kernels_find(void *handle);
// Something was unloaded, so any handle may now mean another kernel.
void kernels_doubt_handles(void);
