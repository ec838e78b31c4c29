// Exact sets of bytes, as sorted ranges, for holding regions against each other.
#pragma once

#include "base/array.h"
#include "base/range_map.h"
#include "base/region.h"

typedef ARRAY(struct byte_range) byte_set;

static inline void byte_set_add_rows(byte_set *set, const struct region *region, uint64_t start, int step) {
    if (step < 0) {
        ARRAY_PUSH(*set, (struct byte_range){start, start + region->width});
        return;
    }
    uint64_t i = 0;
    do
        byte_set_add_rows(set, region, start + i * region->steps[step].stride, step - 1);
    while (++i < region->steps[step].count);
}

static inline void byte_set_add(byte_set *set, const struct region *region) {
    byte_set_add_rows(set, region, region->start, REGION_STEPS - 1);
}

static inline int byte_range_order(const void *one, const void *other) {
    const struct byte_range *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

static inline void byte_set_sort(byte_set *set) {
    size_t kept = 0;
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, byte_range_order);
    ARRAY_EACH (range, *set) {
        if (!kept || range->start > set->items[kept - 1].end)
            set->items[kept++] = *range;
        else if (range->end > set->items[kept - 1].end)
            set->items[kept - 1].end = range->end;
    }
    set->count = kept;
}

// The address of a byte of `inner` that `outer` lacks, or 0. It sorts both.
static inline uint64_t byte_set_stray(byte_set *inner, byte_set *outer) {
    size_t at = 0;
    byte_set_sort(inner);
    byte_set_sort(outer);
    ARRAY_EACH (range, *inner) {
        while (at < outer->count && outer->items[at].end <= range->start)
            at++;
        if (at == outer->count || outer->items[at].start > range->start)
            return range->start;
        if (outer->items[at].end < range->end)
            return outer->items[at].end;
    }
    return 0;
}
