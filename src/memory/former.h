// What addresses meant at some earlier time, as far as accesses that were resolved then can tell.
#pragma once

#include "memory/access.h"

struct former_accesses {
    const struct access *items;
    size_t count;
};

// Both give NULL if there was none.
static inline const struct allocation *former_allocation_at(const struct former_accesses *former, uint64_t address) {
    ARRAY_EACH (access, *former)
        if (address - allocation_address(access->allocation) < access->allocation->size)
            return access->allocation;
    return NULL;
}

// The innermost.
static inline struct allocation *former_block_holding(const struct former_accesses *former, struct byte_range range) {
    struct allocation *innermost = NULL;
    ARRAY_EACH (access, *former) {
        struct allocation *block = access->block;
        if (block && block->mapping.range.start <= range.start && range.end <= block->mapping.range.end &&
            (!innermost || block->size < innermost->size))
            innermost = block;
    }
    return innermost;
}
