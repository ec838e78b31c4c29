// How the history stores accesses. Most operations follow every earlier user of their backing, which a short summary
// shows, so entries get into an interval tree only once a search needs them.
#pragma once

#include "base/intervals.h"
#include "base/key_map.h"
#include "memory/history.h"

// What one lane does to one region, in one mode. A pool may give the region a new block each time.
// Invariant: `older` is in the order submitted, and all before `latest`; an entry is either in its mode's tree or in
// its list of the unindexed.
struct history_entry {
    struct interval extent; // its tag is the entry's key
    bool indexed;
    uint32_t user; // where its lane was last seen in the summary
    struct history_entry *prev, *next;
    struct operation_access latest;
    ARRAY(struct operation_access) older; // from other call sites
    struct history_entry *prev_unindexed, *next_unindexed;
};

struct lane_user {
    struct timestamp latest;
    struct byte_range hull;
};

// A backing's entries of one mode.
// Invariant: `users` is sorted by lane, and bounds each entry that is not settled, in time and in position.
struct mode_entries {
    size_t count;
    ARRAY(struct lane_user) users;
    struct history_entry *unindexed;
    struct interval *tree;
    uint64_t reach;      // no entry ends beyond it
    size_t lately_found; // by the latest search
};

// Invariant: whatever follows the frontier follows all its entries.
struct pending_accesses {
    struct timestamp frontier; // the latest operation, for as long as each has followed the one before; else zeroed
    struct mode_entries modes[ACCESS_ATOMIC + 1];
    struct pending_accesses *next_spare;
};

// Invariant: `count` is that of all entries' accesses; `by_age` holds those of `by_key`, and `unlisted`.
struct history {
    const struct order *order;
    struct key_map by_key;
    struct history_entry *by_age;   // the least lately used first
    struct history_entry *expected; // a loop uses entries in the same order each time
    struct history_entry *unlisted; // the newest, while its place in `by_key` is on its way from memory
    size_t count;
    size_t added, sweep_after; // since the last sweep
    uint64_t swept_knowledge;
    uint64_t forgotten;
    bool atomics_may_conflict; // some have had the scope of a block, or run on a second device
    uint32_t atomics_device;   // one more than that of the first, or 0
    struct pending_accesses *spare;
    ARRAY(struct allocation *) retired; // blocks to release at the next operation
    interval_list found;
    operation_access_refs writers;
};

static inline enum grade history_known(const struct history *history, const struct operation_access *made) {
    enum grade known = order_known(history->order, &made->operation->timestamp);
    return known > made->access.released ? known : made->access.released;
}

// Whether work that follows `clock` is sure to follow every entry of the backing.
static inline bool entries_all_precede(const struct history *history, const struct backing *backing,
                                       const struct clock *clock) {
    if (!backing->pending)
        return true;
    const struct timestamp *frontier = &backing->pending->frontier;
    return frontier->own.tick &&
           (clock_covers(clock, frontier) || order_known(history->order, frontier) == GRADE_SETTLED);
}

// `clock` is all that the operation follows.
void entries_add(struct history *history, struct operation *operation, const struct access *access,
                 const struct clock *clock);
// Its lane may have later entries already.
void entries_add_late(struct history *history, struct operation *operation, const struct access *access);
// The backing loses its pending_accesses with its last entry.
void entries_remove(struct history *history, struct history_entry *entry);
// Drops what is settled, and the oldest if there are too many. It is amortised, so call it for each operation.
void entries_tidy(struct history *history);
void entries_release_retired(struct history *history);
// Appends those that overlap the range to history->found.
void entries_search(struct history *history, struct mode_entries *entries, struct byte_range range);
