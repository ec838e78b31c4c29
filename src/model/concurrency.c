#include "model/process.h"

enum { WATCHED_PER_LANE = 2048 };

struct watched {
    struct timestamp timestamp;
    struct unknown_launch launch;
};

struct busy_lane {
    struct timestamp last;
    ARRAY(struct watched) unknown; // its latest kernels with unknown ranges, not counted yet
    uint32_t copier;               // the stack that made its stream, if it has had no kernel since it was listed
    bool listed;
};

// A library that clears a buffer on a stream of its own, and never waits for that, leaves all later work beside it.
static bool is_idle(struct process *process, const struct busy_lane *lane, const struct clock *clock) {
    return process_known(process, &lane->last) >= GRADE_PRACTICAL ||
           (!clock_covers(clock, &lane->last) && process_is_librarys_stream(process, lane->copier));
}

// Returns whether any work runs beside `clock`. With `reveals`, it reveals the other lanes' unknown kernels that do.
static bool meet_others(struct process *process, const struct clock *clock, bool reveals) {
    struct concurrency *concurrency = &process->concurrency;
    bool met = false;
    for (size_t i = 0; i < concurrency->busy.count && (!met || (reveals && concurrency->uncounted));) {
        struct busy_lane *lane = &concurrency->lanes.items[concurrency->busy.items[i]];
        if (is_idle(process, lane, clock)) {
            concurrency->uncounted -= lane->unknown.count;
            lane->unknown.count = 0;
            lane->listed = false;
            ARRAY_SWAP_OUT(concurrency->busy, i);
            continue;
        }
        met |= !clock_covers(clock, &lane->last);
        while (reveals && lane->unknown.count &&
               process_is_beside(process, &lane->unknown.items[lane->unknown.count - 1].timestamp, clock,
                                 GRADE_PRACTICAL)) {
            ARRAY_PUSH(concurrency->revealed, lane->unknown.items[--lane->unknown.count].launch);
            concurrency->uncounted--;
        }
        i++;
    }
    return met;
}

bool concurrency_has_work_beside(struct process *process, const struct clock *clock) {
    return meet_others(process, clock, false);
}

static void watch(struct concurrency *concurrency, struct busy_lane *lane, struct watched watched) {
    if (lane->unknown.count == WATCHED_PER_LANE) {
        lane->unknown.count /= 2;
        concurrency->uncounted -= lane->unknown.count;
        memcpy(lane->unknown.items, lane->unknown.items + lane->unknown.count,
               lane->unknown.count * sizeof(struct watched));
    }
    ARRAY_PUSH(lane->unknown, watched);
    concurrency->uncounted++;
}

void concurrency_add(struct process *process, const struct operation *operation, const struct clock *clock,
                     bool is_deferred, struct unknown_launch launch) {
    struct concurrency *concurrency = &process->concurrency;
    uint32_t copier = operation->kind == OPERATION_KERNEL ? 0 : operation->stream.stack;
    bool is_unknown = operation->ranges_unknown && !is_deferred;
    concurrency->revealed.count = 0;
    bool met = (is_unknown || (concurrency->uncounted && !process_is_librarys_stream(process, copier))) &&
               meet_others(process, clock, true);
    uint32_t index = operation->timestamp.own.lane;
    while (concurrency->lanes.count <= index)
        ARRAY_PUSH(concurrency->lanes, (struct busy_lane){0});
    struct busy_lane *lane = &concurrency->lanes.items[index];
    if (!lane->listed)
        ARRAY_PUSH(concurrency->busy, index);
    lane->copier = !lane->listed || lane->copier ? copier : 0;
    lane->listed = true;
    lane->last = operation->timestamp;
    if (is_unknown && met)
        ARRAY_PUSH(concurrency->revealed, launch);
    else if (is_unknown)
        watch(concurrency, lane, (struct watched){operation->timestamp, launch});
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
