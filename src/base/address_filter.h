// Rules out most words that cannot point into a set of ranges, without a search or a lock. Ranges are only ever added.
// A zeroed filter rules out everything.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The driver keeps each 2 MiB of addresses for one kind of memory.
enum { FILTER_GRANULE_SHIFT = 21, FILTER_GRANULES = 1 << 16, FILTER_GROUP = 8 };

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

// Most of a kernel's arguments are no addresses at all, which the upper halves of a group of words show at once.
static inline bool address_filter_rules_out_group(const uint64_t *words, uint64_t lowest, uint64_t highest) {
    typedef uint32_t halves __attribute__((vector_size(16)));
    uint32_t least = (uint32_t)(lowest >> 32), spread = (uint32_t)(highest >> 32) - least;
    halves beyond = ~(halves){0}, next;
#pragma GCC unroll 4
    for (size_t i = 0; i < FILTER_GROUP; i += sizeof next / sizeof *words) {
        memcpy(&next, words + i, sizeof next);
        beyond &= (halves)(next - least > spread);
    }
    return beyond[0] & beyond[1] & beyond[2] & beyond[3];
}

// Words that are out of reach all look at one place, so that they bring no more of the filter into the cache.
static inline bool address_filter_may_hold(const struct address_filter *filter, uint64_t word) {
    uint64_t in_reach = (word >= ~filter->inverted_lowest) & (word < filter->highest);
    uint64_t granule = word >> FILTER_GRANULE_SHIFT & -in_reach;
    return in_reach & filter->granules[granule % FILTER_GRANULES / 64] >> granule % 64;
}

// The index of the first word from `from` on that may point into a range, or else `count`.
static inline size_t address_filter_next(const struct address_filter *filter, const uint64_t *words, size_t from,
                                         size_t count) {
    uint64_t lowest = ~filter->inverted_lowest, highest = filter->highest;
    for (; from < count && highest > lowest; from += FILTER_GROUP) {
        if (count - from >= FILTER_GROUP && address_filter_rules_out_group(words + from, lowest, highest))
            continue;
        for (size_t at = from; at < count && at < from + FILTER_GROUP; at++)
            if (address_filter_may_hold(filter, words[at]))
                return at;
    }
    return count;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator
#define ADDRESS_FILTER_EACH(index, filter, words, count) \
    for (size_t index = 0; (index = address_filter_next((filter), (words), index, (count))) < (count); index++)
// NOLINTEND(bugprone-macro-parentheses)
