// Blocks of one size, for objects that come and go with every record. A zeroed pool is empty.
// It is for one thread at a time, and keeps the memory that it was given back.
#pragma once

#include <stdlib.h>

#include "base/alloc.h"

struct pool {
    struct pool_block {
        struct pool_block *next;
    } * spare;
    char *unused, *end; // of the latest slab
    size_t slab_size;
};

void *pool_take_unused(struct pool *pool, size_t size);

// The block is not cleared.
static inline void *pool_take(struct pool *pool, size_t size) {
    struct pool_block *block = pool->spare;
    if (!block)
        return pool_take_unused(pool, size);
    pool->spare = block->next;
    return block;
}

static inline void pool_give(struct pool *pool, void *taken) {
#ifdef __SANITIZE_ADDRESS__ // reuse would hide a stale pointer from it
    (void)pool;
    free(taken);
#else
    struct pool_block *block = taken;
    block->next = pool->spare;
    pool->spare = block;
#endif
}
