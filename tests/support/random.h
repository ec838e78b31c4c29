// A seeded generator, so that a failure can be repeated.
#pragma once

#include <stdint.h>

#include "base/hash.h"

static inline uint64_t random_next(uint64_t *state) {
    ++*state;
    return hash_word(hash_word(0, *state), *state);
}

static inline int random_between(uint64_t *state, int low, int high) {
    return low + (int)(random_next(state) % (uint64_t)(high - low + 1));
}
