// Sparse vector clocks. A lane is a chain of operations that run one after another, such as a stream.
// Ticks come from one counter for all lanes, so a lane can pass to a new stream without confusion.
//
// A clock is its latest epoch and a shared, unchanging set of others, so copying one or advancing it costs the same
// however many lanes there are. All clocks are for one thread at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Both count from 1. A zeroed epoch is before everything.
struct epoch {
    uint64_t tick, lane;
};

// Where an operation sits. A graph's node has an epoch of its own, and is also over when its launch, `outer`, is.
// For most operations the two are one.
struct timestamp {
    struct epoch own, outer;
};

// Invariant: the epochs are sorted by lane, one at most for each.
struct epoch_set {
    unsigned references;
    uint32_t count;
    unsigned learnt; // the grade at which the host has learnt all of it
    uint64_t visit;
    // The set that `extended_by` makes of it, while that lasts: many streams make the same one after a barrier.
    struct epoch_set *extended, *origin;
    struct epoch extended_by;
    struct epoch epochs[];
};

// Invariant: a clock with a tip holds that operation's whole past and no more, bar what every thread knows to be
// complete. So whichever clock covers the tip covers all of it. A zeroed clock is empty.
struct clock {
    struct epoch tip;
    struct epoch_set *rest;
};

bool epoch_set_covers(const struct epoch_set *set, struct epoch epoch);
void epoch_set_free(struct epoch_set *set);

static inline bool clock_covers_epoch(const struct clock *clock, struct epoch epoch) {
    if (clock->tip.lane == epoch.lane)
        return clock->tip.tick >= epoch.tick;
    return clock->rest && epoch_set_covers(clock->rest, epoch);
}

static inline bool clock_covers(const struct clock *clock, const struct timestamp *timestamp) {
    return clock_covers_epoch(clock, timestamp->own) ||
           (timestamp->outer.tick != timestamp->own.tick && clock_covers_epoch(clock, timestamp->outer));
}

// Each copy is released once.
static inline struct clock clock_copy(const struct clock *clock) {
    if (clock->rest)
        clock->rest->references++;
    return *clock;
}

// Takes NULL.
static inline void epoch_set_release(struct epoch_set *set) {
    if (set && --set->references == 0)
        epoch_set_free(set);
}

// Leaves it empty.
static inline void clock_release(struct clock *clock) {
    epoch_set_release(clock->rest);
    *clock = (struct clock){0};
}

static inline void clock_assign(struct clock *clock, const struct clock *other) {
    struct epoch_set *replaced = clock->rest;
    *clock = clock_copy(other);
    epoch_set_release(replaced);
}

static inline size_t clock_size(const struct clock *clock) {
    return (clock->tip.tick != 0) + (clock->rest ? clock->rest->count : 0);
}

// `index` is below clock_size.
static inline struct epoch clock_epoch(const struct clock *clock, size_t index) {
    return clock->rest && index < clock->rest->count ? clock->rest->epochs[index] : clock->tip;
}

// These may drop what `settled`, a tick for each lane, covers. That keeps clocks as small as the unfinished work.
void clock_fold_tip(struct clock *clock, const uint64_t *settled);
void clock_join(struct clock *clock, const struct clock *other, const uint64_t *settled);
void clock_join_all(struct clock *clock, const struct clock *const *others, size_t count, const uint64_t *settled);

// A new operation follows all that the clock holds.
static inline void clock_advance(struct clock *clock, struct epoch epoch, const uint64_t *settled) {
    if (clock->tip.tick && clock->tip.lane != epoch.lane)
        clock_fold_tip(clock, settled);
    clock->tip = epoch;
}

bool clock_is_consistent(const struct clock *clock);
