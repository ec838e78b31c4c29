// The accesses that are not yet known to be complete, by backing and position, for all the processes of a host.
// Of those that one lane makes to the same bytes it keeps the latest from each call site: the gate may accept a race
// with one site and not with another.
#pragma once

#include "memory/conflict.h"

enum { HISTORY_ACCESSES_MAX = 200000 };

struct history;

// What an operation follows, besides all that is settled.
struct predecessors {
    const struct clock *clock;
    const struct epoch *overlapped; // kernels that it may start before the end of, unless it waits for them
    size_t overlapped_count;
};

typedef ARRAY(const struct operation_access *) operation_access_refs;

struct history *history_create(const struct order *order);
void history_free(struct history *history); // once every allocation has ended
bool history_is_consistent(const struct history *history);

// These two append what they find to `conflicts`, one for each earlier call site, lane and allocation. The conflicts
// hold until the next call, and the caller then releases the earlier operation of each.
// Finds the conflicts of an operation's accesses, then adds those accesses. `batch` makes them conflict with each
// other too.
void history_add(struct history *history, struct operation *operation, const access_list *accesses,
                 const struct predecessors *predecessors, bool batch, conflict_list *conflicts);
// Finds the accesses through an allocation that its free, which follows `clock`, is not ordered after.
void history_check_free(struct history *history, const struct allocation *allocation, struct operation *death,
                        const struct clock *clock, conflict_list *conflicts);
// Forgets the accesses through it.
void history_end(struct history *history, const struct allocation *allocation);
// Each lane's latest accesses that may write to the region. They hold until the next call.
const operation_access_refs *history_writers(struct history *history, const struct backing *backing,
                                             const struct region *region);
// Whether work that follows `clock` may be unordered with an access to the backing that is not sure to be over.
bool history_has_user_beside(const struct history *history, const struct backing *backing, const struct clock *clock);
// How many were dropped for lack of room while they still mattered, since this was last asked.
uint64_t history_take_forgotten(struct history *history);
// For accesses that became known only after later operations were added. They must conflict with none of those.
// Conflicts that were found before still hold.
void history_add_late(struct history *history, struct operation *operation, const access_list *accesses);
