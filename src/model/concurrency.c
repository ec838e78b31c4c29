#include "model/concurrency.h"

enum { WATCHED_PER_LANE = 2048 };

struct watched {
    struct timestamp timestamp;
    const struct kernel *kernel;
};

struct busy_lane {
    struct timestamp last;
    ARRAY(struct watched) unknown; // its latest kernels with unknown ranges, not counted yet
    bool listed;
};

static bool is_beside(const struct order *order, const struct clock *clock, const struct timestamp *timestamp) {
    return order_known(order, timestamp) < GRADE_PRACTICAL && !clock_covers(clock, timestamp);
}

// Reveals the other lanes' unknown kernels that run beside `clock`, and returns whether any work does.
static bool meet_others(struct concurrency *concurrency, const struct order *order, const struct clock *clock) {
    bool met = false;
    for (size_t i = 0; i < concurrency->busy.count && (!met || concurrency->uncounted);) {
        struct busy_lane *lane = &concurrency->lanes.items[concurrency->busy.items[i]];
        if (order_known(order, &lane->last) >= GRADE_PRACTICAL) {
            concurrency->uncounted -= lane->unknown.count;
            lane->unknown.count = 0;
            lane->listed = false;
            ARRAY_SWAP_OUT(concurrency->busy, i);
            continue;
        }
        met |= !clock_covers(clock, &lane->last);
        while (lane->unknown.count &&
               is_beside(order, clock, &lane->unknown.items[lane->unknown.count - 1].timestamp)) {
            ARRAY_PUSH(concurrency->revealed, lane->unknown.items[--lane->unknown.count].kernel);
            concurrency->uncounted--;
        }
        i++;
    }
    return met;
}

static void watch(struct concurrency *concurrency, struct busy_lane *lane, const struct operation *operation) {
    if (lane->unknown.count == WATCHED_PER_LANE) {
        lane->unknown.count /= 2;
        concurrency->uncounted -= lane->unknown.count;
        memcpy(lane->unknown.items, lane->unknown.items + lane->unknown.count,
               lane->unknown.count * sizeof(struct watched));
    }
    ARRAY_PUSH(lane->unknown, (struct watched){operation->timestamp, operation->kernel});
    concurrency->uncounted++;
}

void concurrency_add(struct concurrency *concurrency, const struct order *order, const struct operation *operation,
                     const struct clock *clock) {
    concurrency->revealed.count = 0;
    bool met = (operation->ranges_unknown || concurrency->uncounted) && meet_others(concurrency, order, clock);
    uint32_t index = operation->timestamp.own.lane;
    while (concurrency->lanes.count <= index)
        ARRAY_PUSH(concurrency->lanes, (struct busy_lane){0});
    struct busy_lane *lane = &concurrency->lanes.items[index];
    if (!lane->listed)
        ARRAY_PUSH(concurrency->busy, index);
    lane->listed = true;
    lane->last = operation->timestamp;
    if (operation->ranges_unknown && met)
        ARRAY_PUSH(concurrency->revealed, operation->kernel);
    else if (operation->ranges_unknown)
        watch(concurrency, lane, operation);
}

bool concurrency_is_consistent(const struct concurrency *concurrency) {
    size_t listed = 0, uncounted = 0;
    ARRAY_EACH (lane, concurrency->lanes)
        listed += lane->listed;
    ARRAY_EACH (index, concurrency->busy) {
        listed -= concurrency->lanes.items[*index].listed;
        uncounted += concurrency->lanes.items[*index].unknown.count;
    }
    return !listed && uncounted == concurrency->uncounted;
}

void concurrency_free(struct concurrency *concurrency) {
    ARRAY_EACH (lane, concurrency->lanes)
        ARRAY_FREE(lane->unknown);
    ARRAY_FREE(concurrency->lanes);
    ARRAY_FREE(concurrency->busy);
    ARRAY_FREE(concurrency->revealed);
}
