#include "order/clock.h"

#include <string.h>

static size_t first_not_below(const struct clock *clock, uint32_t lane) {
    size_t low = 0, high = clock->points.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->points.items[middle].lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool clock_covers(const struct clock *clock, struct point point) {
    size_t at = first_not_below(clock, point.lane);
    return at < clock->points.count && clock->points.items[at].lane == point.lane &&
           clock->points.items[at].tick >= point.tick;
}

void clock_add(struct clock *clock, struct point point) {
    size_t at = first_not_below(clock, point.lane);
    if (at == clock->points.count || clock->points.items[at].lane != point.lane) {
        ARRAY_RESERVE(clock->points, clock->points.count + 1);
        struct point *slot = clock->points.items + at;
        memmove(slot + 1, slot, (clock->points.count++ - at) * sizeof *slot);
        *slot = point;
    } else if (clock->points.items[at].tick < point.tick) {
        clock->points.items[at].tick = point.tick;
    }
}

// Merges from the back, in place, then moves the result to the front.
void clock_join(struct clock *clock, const struct clock *other, const uint64_t *known) {
    size_t mine = clock->points.count, theirs = other->points.count, end = mine + theirs, out = end;
    if (end == 0 || clock == other)
        return;
    ARRAY_RESERVE(clock->points, end);
    struct point *points = clock->points.items;
    const struct point *others = other->points.items;
    while (mine || theirs) {
        struct point next;
        if (!theirs || (mine && points[mine - 1].lane > others[theirs - 1].lane)) {
            next = points[--mine];
        } else {
            next = others[--theirs];
            if (mine && points[mine - 1].lane == next.lane && points[--mine].tick > next.tick)
                next = points[mine];
        }
        if (next.tick > known[next.lane])
            points[--out] = next;
    }
    memmove(points, points + out, (end - out) * sizeof *points);
    clock->points.count = end - out;
}
