// A strided set of bytes: start + i0*stride0 + i1*stride1 + i2*stride2 + [0, width), for each ik below countk.
// Pitched copies and kernel tiles need it, since their bounding ranges interleave without sharing a byte.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { REGION_STEPS = 3 };

enum access_mode { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };
// Which other atomics one is atomic with. One whose scope is not known has the widest.
enum atomic_scope { SCOPE_SYSTEM, SCOPE_DEVICE, SCOPE_BLOCK };

struct region {
    uint64_t start, width; // empty when width is 0
    struct region_step {
        uint64_t stride, count; // unused when count is 0 or 1
    } steps[REGION_STEPS];
};

enum overlap { OVERLAP_NONE, OVERLAP_UNDECIDED, OVERLAP_CERTAIN };

static inline struct region region_of_range(uint64_t start, uint64_t size) {
    return (struct region){.start = start, .width = size};
}

// Sorts the steps by rising stride, folds those that leave no gap, and zeroes the unused ones.
// Returns false, and empties the region, if it passes the end of the address space.
bool region_normalise(struct region *region);

// Whether it is one range, and normalised as it is.
static inline bool region_is_plain(const struct region *region) {
    uint64_t steps = 0;
    for (int i = 0; i < REGION_STEPS; i++)
        steps |= region->steps[i].stride | region->steps[i].count;
    return !steps && region->start + region->width >= region->start;
}

// The rest take normalised regions.
static inline uint64_t region_end(const struct region *region) {
    uint64_t end = region->start + region->width;
    for (int i = 0; i < REGION_STEPS && region->steps[i].count; i++)
        end += region->steps[i].stride * (region->steps[i].count - 1);
    return end;
}

uint64_t region_byte_count(const struct region *region); // an upper bound if steps overlap each other
static inline bool region_is_contiguous(const struct region *region) {
    return region->steps[0].count == 0;
}
// Exact, but gives up after a bounded search. `shared`, if not NULL, receives one common byte's address.
enum overlap region_overlap(const struct region *a, const struct region *b, uint64_t *shared);
// True only if every byte of `inner` is in `outer`; may miss cases where the two have different steps.
bool region_covers(const struct region *outer, const struct region *inner);

static inline bool access_modes_conflict(enum access_mode a, enum access_mode b) {
    return a != b || a == ACCESS_WRITE;
}
