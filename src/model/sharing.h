// Events and memory that processes share. An import is joined to its export by their key: the two handles then mean
// one event, and the two allocations have one backing. All else follows from the clocks and the history, which the
// processes of a model have in common anyway.
#pragma once

#include "model/model.h"

struct shared_things {
    struct export *exports; // by key, oldest first
    ARRAY(struct import) imports;
};

struct sharing {
    bool is_joined;
    // Its kernels that NCCL runs, or that spin on memory, and that may not be over. What they tell another process is
    // not seen.
    struct clock exchanges;
    uint64_t exchanges_over; // the tick at which there last ceased to be any
};

// NOLINTBEGIN(bugprone-macro-parentheses): `peer` is a declarator
#define PEER_EACH(peer, process)                                                                         \
    for (struct process *peer = (process)->sharing.is_joined ? (process)->model->processes : NULL; peer; \
         peer = peer->next)                                                                              \
        if (peer != (process) && peer->sharing.is_joined)
// NOLINTEND(bugprone-macro-parentheses)

void sharing_take(struct process *process, const struct sharing_record *record);
// A shared allocation is about to end: so do its imports, after a check of their uses against `clock`, if there is one.
void sharing_end_allocation(struct process *process, const struct allocation *allocation, struct operation *death,
                            const struct clock *clock);
void sharing_note_exchange(struct process *process, const struct operation *kernel);
void sharing_retire_exchanges(struct process *process);
// Whether what processes tell each other unseen may order the conflict, whose later operation follows `clock`.
bool sharing_may_order(const struct process *process, const struct conflict *conflict, const struct clock *clock);
void sharing_end_process(struct process *process);
