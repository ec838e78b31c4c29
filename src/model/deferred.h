// Launches whose machine code has not been run, since all other work so far is ordered with them. Guesses stand in for
// each in the history, until something comes that it may race with. Most never need more. A zeroed queue is empty.
#pragma once

#include "model/kernels.h"

struct placement;

// An operation that came while a launch was deferred.
struct deferred_work {
    struct operation *operation;
    struct clock clock;
    const struct launch_record *launch; // NULL unless it is deferred itself
    struct former_accesses guesses;
    size_t size;
    bool uncertain, reaches_host;
    struct deferred_work *prev, *next, *prev_launch, *next_launch;
};

// Invariant: the oldest work is a deferred launch; `launches` lists those, in order; each follows the one before
// it, unless that is sure to be over; the counts are true.
struct deferred {
    struct deferred_work *work, *launches;
    size_t bytes, reaching_host;
    // Of launches that there was no room to keep.
    uint64_t dropped;
    struct timestamp last_dropped;
};

static inline bool deferred_has_any(const struct deferred *deferred) {
    return deferred->launches || deferred->dropped;
}

bool deferred_has_launch_beside(const struct process *process, const struct clock *clock);

// The operation has its place, and process->accesses holds its guesses.
void deferred_add_launch(struct process *process, struct operation *operation, const struct launch_record *launch,
                         const struct placement *placement);
void deferred_add_follower(struct process *process, struct operation *operation, const struct clock *clock);

// These emulate the launches that bear on the work in hand, which has yet to be judged.
// For GPU work, whose accesses are in process->accesses. An allocation or a free counts, as it may be behind a spin.
void deferred_meet_work(struct process *process, const struct operation *operation, const struct order_step *step);
// For an access by the host, or the end of an allocation, to which work is over once it is known at `enough`.
void deferred_meet_use(struct process *process, const struct allocation *allocation, const struct clock *clock,
                       enum grade enough);
// For a wait for another process, which any launch may have signalled to.
void deferred_meet_foreign_wait(struct process *process, const struct clock *clock);
// For conflicts that are about to be judged: a launch before either side may spin, and so keep one from being an error.
void deferred_meet_conflicts(struct process *process, const struct conflict *conflicts, size_t count);

bool deferred_is_consistent(const struct deferred *deferred);
void deferred_free(struct deferred *deferred);
