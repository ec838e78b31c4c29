// An address space from within: space.c changes it, and resolve.c looks addresses up.
#pragma once

#include "memory/space.h"

struct address_space {
    struct range_map mappings, dead, blocks;
    const struct mapping *latest_found;
    struct allocation *by_key, *living, *remembered, *unseen;
    struct shared_backing *by_handle;
    size_t remembered_count, textures;
    uint64_t version;
};

// A launch asks about each of its pointers more than once.
static inline const struct mapping *mapping_at(struct address_space *space, uint64_t address) {
    const struct mapping *latest = space->latest_found;
    if (latest && address >= latest->range.start && address < latest->range.end)
        return latest;
    latest = (const struct mapping *)range_map_at(&space->mappings, address);
    return latest ? space->latest_found = latest : NULL;
}

// The innermost that holds all of the range, or NULL.
static inline struct allocation *block_holding(const struct address_space *space, struct byte_range range) {
    struct allocation *innermost = NULL;
    for (const struct range_map *blocks = &space->blocks; blocks->leaves.count; blocks = &innermost->blocks) {
        struct byte_range *block = range_map_at(blocks, range.start);
        if (!block || block->end < range.end)
            break;
        innermost = (struct allocation *)block;
    }
    return innermost;
}
