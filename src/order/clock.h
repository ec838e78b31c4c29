// Sparse vector clocks. A lane is a chain of operations that run one after another, such as a stream.
// Ticks come from one counter for the whole process, so a lane can pass to a new stream without confusion.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct point {
    uint32_t lane;
    uint64_t tick; // 0 is before everything
};

// Invariant: points are sorted by lane, one at most for each. A zeroed clock is empty.
struct clock {
    ARRAY(struct point) points;
};

bool clock_covers(const struct clock *clock, struct point point);
void clock_add(struct clock *clock, struct point point);
// Also drops what `known`, a tick for each lane, covers. That keeps clocks as small as the unfinished work.
void clock_join(struct clock *clock, const struct clock *other, const uint64_t *known);

static inline void clock_clear(struct clock *clock) {
    clock->points.count = 0;
}

static inline void clock_free(struct clock *clock) {
    ARRAY_FREE(clock->points);
}
