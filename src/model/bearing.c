// What the open waits have to do with a conflict. A write that ends a wait on memory may come after work that is
// behind the wait, so that edge is in no clock, and is followed here.
#include "model/process.h"

// The open waits that an operation follows, as bits.
struct followed {
    uint64_t surely, perhaps; // the second holds the first
};

// The write that ends one wait may itself be behind another.
static uint64_t with_chains(const struct open_waits *waits, uint64_t followed, bool certain_only) {
    for (uint64_t unvisited = followed; unvisited;) {
        const struct open_wait *wait = &waits->slots[__builtin_ctzll(unvisited)];
        unvisited &= unvisited - 1;
        if (certain_only && !wait->certain)
            continue;
        OPEN_WAIT_EACH (earlier, waits, wait->behind & ~followed) {
            if (!open_wait_is_on_event(earlier)) {
                followed |= open_wait_bit(earlier);
                unvisited |= open_wait_bit(earlier);
            }
        }
    }
    return followed;
}

static struct followed followed_by(const struct open_waits *waits, const struct operation *operation) {
    uint64_t direct = followers_waits_of(&waits->followers, operation);
    return (struct followed){with_chains(waits, direct, true), with_chains(waits, direct, false)};
}

static bool records_between(const struct open_wait *wait, const struct operation *first,
                            const struct operation *second) {
    uint64_t from = first->timestamp.own.tick, to = second->timestamp.own.tick;
    return (wait->first_record > from && wait->first_record < to) ||
           (wait->latest_record > from && wait->latest_record < to);
}

// A wait that one thread makes before it queues the other work, and the record, is mostly a loop's first turn: it
// guards the previous turn, and the race has another cause. Not so when a stream waits to read what is yet to be
// written, unless it then records an event for the writer to wait for.
static bool was_meant_to_cover(const struct open_wait *wait, const struct operation_access *waiter,
                               const struct operation_access *other) {
    return other->operation->timestamp.own.tick < wait->timestamp.own.tick ||
           wait->resolver.thread != wait->call.thread ||
           (wait->kind == OPEN_STREAM_WAIT && waiter->access.mode == ACCESS_READ && other->access.mode != ACCESS_READ &&
            !records_between(wait, waiter->operation, other->operation));
}

static bool resolution_covers(const struct open_wait *wait, const struct operation *operation) {
    return operation->timestamp.own.tick && clock_covers(&wait->resolution, &operation->timestamp);
}

static enum wait_bearing bearing_of_event_wait(const struct process *process, const struct open_wait *wait,
                                               const struct operation_access *waiter,
                                               const struct operation_access *other) {
    bool over = process_known(process, &other->operation->timestamp) >= GRADE_GUARANTEED;
    // All later work follows a query, so one about a spare event must not hold every race until the end.
    if (!wait->resolved)
        return wait->closing || (wait->kind == OPEN_HOST_WAIT && over) ? BEARING_NONE : BEARING_UNDECIDED;
    bool covered =
        resolution_covers(wait, other->operation) || (!wait->closing && over && other->operation->timestamp.own.tick);
    return covered && !resolution_covers(wait, waiter->operation) && was_meant_to_cover(wait, waiter, other)
               ? BEARING_CAUSES
               : BEARING_NONE;
}

// Whether something that no probe sees could end the wait.
static bool has_unseen_ender(const struct open_wait *wait) {
    return wait->kind == OPEN_FOREIGN_WAIT || (wait->kind == OPEN_VALUE_WAIT && !wait->resolved) ||
           (wait->kind == OPEN_SPIN &&
            (allocation_is_host_visible(wait->flag.allocation) || allocation_is_shared(wait->flag.allocation)));
}

static enum wait_bearing bearing_of_memory_wait(const struct process *process, const struct open_wait *wait,
                                                const struct operation *other) {
    bool over = process_known(process, &other->timestamp) >= GRADE_GUARANTEED;
    bool covered = resolution_covers(wait, other) || (wait->just_resolved && over);
    if (wait->certain)
        return covered ? BEARING_ORDERS : BEARING_NONE;
    if (covered && (wait->kind == OPEN_SPIN || wait->just_resolved))
        return BEARING_MAY_ORDER;
    if (!wait->closing)
        return BEARING_UNDECIDED;
    return covered || has_unseen_ender(wait) ? BEARING_MAY_ORDER : BEARING_NONE;
}

struct judgement {
    enum wait_bearing bearing;
    const struct open_wait *cause;
};

static void judge_one_way(const struct process *asker, const struct operation_access *waiter,
                          const struct operation_access *other, struct judgement *strongest) {
    const struct process *process = members_process(asker, call_process(&waiter->operation->call));
    const struct open_waits *waits = &process->waits;
    struct followed own = followed_by(waits, waiter->operation);
    uint64_t shared = followed_by(waits, other->operation).surely;
    OPEN_WAIT_EACH (wait, waits, own.perhaps) {
        enum wait_bearing bearing = open_wait_is_on_event(wait) ? bearing_of_event_wait(process, wait, waiter, other)
                                    : shared & open_wait_bit(wait)
                                        ? BEARING_NONE
                                        : bearing_of_memory_wait(process, wait, other->operation);
        if (bearing == BEARING_ORDERS && !(own.surely & open_wait_bit(wait)))
            bearing = BEARING_MAY_ORDER;
        if (bearing > strongest->bearing)
            *strongest = (struct judgement){bearing, wait};
    }
}

// Either order settles a race. A use must come before its free, and after its allocation.
enum wait_bearing process_wait_bearing(const struct process *process, const struct conflict *conflict,
                                       const struct open_wait **cause) {
    struct judgement strongest = {.bearing = process->waits.overflowed ? BEARING_MAY_ORDER : BEARING_NONE};
    bool is_race = conflict->kind == CONFLICT_RACE, earlier_frees = conflict->earlier.operation->kind == OPERATION_FREE;
    if (conflict->earlier.operation->open_waits || conflict->later.operation->open_waits) {
        if (is_race || earlier_frees)
            judge_one_way(process, &conflict->earlier, &conflict->later, &strongest);
        if (is_race || !earlier_frees)
            judge_one_way(process, &conflict->later, &conflict->earlier, &strongest);
    }
    *cause = strongest.cause;
    return strongest.bearing;
}
