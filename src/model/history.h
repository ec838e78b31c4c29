// The range map: for each allocation, the accesses that are not yet known to be complete.
// An access leaves once the host knows it complete, or once a later one covers it and is ordered after it.
#pragma once

#include "model/memory.h"

enum conflict_kind { CONFLICT_RACE, CONFLICT_AFTER_FREE, CONFLICT_BEFORE_ALLOC, CONFLICT_STALE };

struct party {
    struct operation *operation;
    struct access access; // not used for an allocation or a free
};

struct conflict {
    enum conflict_kind kind;
    struct party earlier, later; // in the order submitted
    struct allocation *allocation;
    uint64_t shared; // a byte that both touch
    enum certainty certainty;
    enum grade known;          // how far the host knew the earlier one to be over
    bool starts_early;         // a programmatic dependent launch is all that lies between them
    bool behind_host_function; // the GPU's side may be held back by a host function until the CPU is done
};

// What an operation follows, besides all that the host knows.
struct predecessors {
    const struct clock *clock;
    const struct point *overlapped; // kernels that it may start before the end of, unless it waits for them
    size_t overlapped_count;
};

struct history_entry {
    struct interval range;
    struct party party;
    // It has been found racing with this operation, at this certainty plus one. Whatever follows that operation
    // races with it for the same reason, and one fix cures all.
    struct mark raced;
    uint8_t raced_level, raced_host_level;
    struct history_entry *prev, *next;
};

struct history {
    const struct lanes *lanes;
    struct history_entry *entries; // oldest first
    size_t count, sweep_at;
    uint64_t forgotten; // dropped for lack of room while they still mattered
    interval_list found;
    ARRAY(struct candidate {
        struct conflict conflict;
        struct history_entry *entry;
    })
    candidates;
    ARRAY(struct conflict) conflicts; // of the latest call; they hold their operations until the next
};

enum { HISTORY_ENTRIES_MAX = 250000 };

// Finds the conflicts of an operation's accesses, then adds those accesses. `batch` makes them conflict with each
// other too.
void history_add(struct history *history, struct operation *operation, const access_list *accesses,
                 struct predecessors predecessors, bool batch);
// Finds the accesses that a free is not ordered after, then forgets them all.
void history_end(struct history *history, struct allocation *allocation, struct operation *death,
                 const struct clock *clock);
// The entries that may write to the region.
const interval_list *history_writers(struct history *history, struct allocation *allocation,
                                     const struct region *region);
void history_free(struct history *history);

void conflict_keep(const struct conflict *conflict);
void conflict_release(const struct conflict *conflict);
