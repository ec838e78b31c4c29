// Rules out most words that cannot point into a set of ranges, without a search or a lock. Ranges are only ever added.
// A zeroed filter rules out everything.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// The driver keeps each 2 MiB of addresses for one kind of memory.
enum { FILTER_GRANULE_SHIFT = 21, FILTER_GRANULES = 1 << 16 };

struct address_filter {
    _Atomic uint64_t highest, inverted_lowest;
    _Atomic uint64_t granules[FILTER_GRANULES / 64];
};

// For one thread at a time.
static inline void address_filter_add(struct address_filter *filter, uint64_t start, uint64_t end) {
    uint64_t first = start >> FILTER_GRANULE_SHIFT, count = ((end - 1) >> FILTER_GRANULE_SHIFT) - first + 1;
    for (uint64_t granule = first; start < end && granule - first < count && granule - first < FILTER_GRANULES;
         granule++)
        filter->granules[granule % FILTER_GRANULES / 64] |= UINT64_C(1) << granule % 64;
    if (end > filter->highest)
        filter->highest = end;
    if (~start > filter->inverted_lowest)
        filter->inverted_lowest = ~start;
}

// The index of the first word from `from` on that may point into a range, or else `count`.
static inline size_t address_filter_next(const struct address_filter *filter, const uint64_t *words, size_t from,
                                         size_t count) {
    uint64_t lowest = ~filter->inverted_lowest, highest = filter->highest,
             span = highest > lowest ? highest - lowest : 0;
    for (; from < count && span; from++) {
        // Words that are out of reach all look at one place, so that they bring no more of the filter into the cache.
        uint64_t in_reach = words[from] - lowest < span, granule = words[from] >> FILTER_GRANULE_SHIFT & -in_reach;
        uint64_t bits = atomic_load_explicit(&filter->granules[granule % FILTER_GRANULES / 64], memory_order_relaxed);
        if (in_reach & bits >> granule % 64)
            return from;
    }
    return count;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator
#define ADDRESS_FILTER_EACH(index, filter, words, count) \
    for (size_t index = 0; (index = address_filter_next((filter), (words), index, (count))) < (count); index++)
// NOLINTEND(bugprone-macro-parentheses)
