// An ordered set of ranges that do not overlap. Embed a range as a struct's first member. A zeroed map is empty.
// All maps are for one thread at a time.
// It is a B-tree of two levels, so that a search reads a few cache lines of keys and no other range.
// Invariant: no leaf is empty, each leaf's key is its first start, and each range ends before the next starts.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct byte_range {
    uint64_t start, end;
};

struct range_map {
    ARRAY(uint64_t) keys;
    ARRAY(struct range_leaf *) leaves;
};

// The range is not empty, overlaps none in the map, and stays as it is until it is removed.
void range_map_insert(struct range_map *map, struct byte_range *range);
void range_map_remove(struct range_map *map, const struct byte_range *range);
// The lowest that has a byte in [start, end), or NULL.
struct byte_range *range_map_first(const struct range_map *map, uint64_t start, uint64_t end);
void range_map_free(struct range_map *map);
bool range_map_is_consistent(const struct range_map *map);

static inline struct byte_range *range_map_at(const struct range_map *map, uint64_t address) {
    return range_map_first(map, address, address + 1);
}

// The body may remove `range`, and free it.
// NOLINTBEGIN(bugprone-macro-parentheses): `range` is a declarator
#define RANGE_EACH(range, map, from, to)                                           \
    for (struct byte_range * range, range##_left = {(from), (to)};                 \
         (range = range_map_first((map), range##_left.start, range##_left.end)) && \
         (range##_left.start = range->end, true);)
// NOLINTEND(bugprone-macro-parentheses)
