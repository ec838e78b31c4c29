// Ranges of addresses, and the pages under them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "arch/page.h"
#include "base/region.h"

struct span {
    uintptr_t start, end;
};

#define EVERYWHERE ((struct span){0, UINTPTR_MAX})

static inline bool span_is_empty(struct span span) {
    return span.start >= span.end;
}

static inline bool span_holds(struct span span, uintptr_t address) {
    return address >= span.start && address < span.end;
}

static inline bool span_covers(struct span outer, struct span inner) {
    return inner.start >= outer.start && inner.end <= outer.end;
}

static inline struct span span_common(struct span a, struct span b) {
    return (struct span){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline bool spans_meet(struct span a, struct span b) {
    return !span_is_empty(span_common(a, b));
}

static inline struct span span_hull(struct span a, struct span b) {
    return (struct span){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

static inline struct span span_of_bytes(uintptr_t start, uint64_t size) {
    uintptr_t limit = UINTPTR_MAX - page_bytes();
    return (struct span){start, start < limit && size < limit - start ? start + size : limit};
}

static inline struct span span_of_region(const struct region *region) {
    return (struct span){region->start, region_end(region)};
}

static inline struct span pages_under(struct span span) {
    return (struct span){page_of(span.start), page_of(span.end + page_bytes() - 1)};
}

static inline struct span pages_inside(struct span span) {
    return (struct span){page_of(span.start + page_bytes() - 1), page_of(span.end)};
}
