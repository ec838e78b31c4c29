// Finds the conflicts that another's fix would cure too. Such a repeat is still worded, with the other as its leader:
// only the gate knows whether the leader will be shown. A zeroed tracker is ready.
#pragma once

#include "checks/check.h"

struct repeats {
    struct raced_access *raced;
};

struct keyed_conflict {
    const struct conflict *conflict;
    uint64_t key, leader; // the second is 0 if it is no repeat
};

// Fills in the leaders. The conflicts have one later operation, which follows `clock`.
void repeats_find_leaders(struct repeats *repeats, const struct process *process, struct keyed_conflict *conflicts,
                          size_t count, const struct clock *clock);
void repeats_free(struct repeats *repeats);
