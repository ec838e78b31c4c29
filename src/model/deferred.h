// Launches whose machine code has not been run, since all other work so far is ordered with them. Guesses stand in for
// each in the history, until something comes that it may race with. Most never need more. A zeroed queue is empty.
#pragma once

#include "model/kernels.h"

// An operation that came while a launch was deferred. It follows every earlier one that still is.
struct deferred_work {
    struct operation *operation;
    const struct launch_record *launch; // NULL unless it is deferred itself
    const struct access *guesses;
    size_t guess_count, size;
    bool uncertain, reaches_host;
    struct deferred_work *prev, *next, *prev_launch, *next_launch;
};

// Invariant: the oldest work is a deferred launch; `launches` lists those, in order; the counts are true.
struct deferred {
    struct deferred_work *work, *launches;
    size_t bytes, reaching_host;
    // Of launches that there was no room to keep.
    uint64_t dropped;
    struct timestamp last_dropped;
};

// The operation has its place and its clock, and process->accesses holds its guesses.
void deferred_add_launch(struct process *process, struct operation *operation, const struct launch_record *launch,
                         bool uncertain);
void deferred_add_follower(struct process *process, struct operation *operation);

// These emulate the launches that may race with the work in hand, which has yet to be judged.
// For GPU work, whose accesses are in process->accesses.
void deferred_meet_work(struct process *process, const struct operation *operation, const struct order_step *step);
// For an access by the host, or the end of an allocation.
void deferred_meet_use(struct process *process, const struct allocation *allocation, const struct clock *clock);

bool deferred_is_consistent(const struct deferred *deferred);
void deferred_free(struct deferred *deferred);
