// Replaces what is guessed of a launch by what its kernel's machine code gives: at once, or once it has been deferred.
#pragma once

#include "model/process.h"

// These two are for the launch in hand, whose kernel has machine code and whose guesses are in process->accesses.
// Whether it may already be at odds with something. If not, it can be deferred.
bool revision_is_due(struct process *process, const struct launch_record *launch,
                     const struct launch_knowledge *knowledge, const struct order_step *step);
void revise_in_hand(struct process *process, const struct launch_record *launch, struct operation *operation,
                    uint32_t module_copy, struct launch_knowledge *knowledge);

// process->accesses stays as it is. Returns a bit for each wait that the launch turns out to spin in.
uint64_t revise_deferred(struct process *process, const struct deferred_work *work, bool is_beside_work);

// Makes a guess that a graph's node goes to freed memory exact, if it can. Returns false if the node does not.
bool revise_stale_use(struct process *process, const struct record *work, struct byte_range range, struct access *use);
