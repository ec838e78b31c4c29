// How the command names the kernels that the probe is to measure.
#pragma once

#include "base/hash.h"

enum { NAME_DIGEST_DIGITS = 8 };

// Short, so that thousands fit in a variable. A collision only measures one kernel more.
static inline uint32_t name_digest(const char *mangled) {
    return (uint32_t)(hash_string(0, mangled) >> 32);
}
