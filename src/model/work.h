// Runs one piece of GPU work against the model, whether a stream or a graph holds it.
#pragma once

#include "model/process.h"

// Makes the record's operation, or NULL if it only orders, and leaves its accesses in process->accesses.
struct operation *work_describe(struct process *process, const struct record *record, uint32_t module_copy,
                                struct launch_knowledge *knowledge);
void work_run(struct process *process, const struct record *record, const struct placement *placement);
// The same, for work that only orders.
void work_order(struct process *process, const struct record *record, const struct order_step *step);
// Gives the operation its place.
void work_place(struct process *process, struct operation *operation, const struct placement *placement);
// The host may have polled a flag that the operation sets, and so may know all of `clock` to be over.
void work_tell_host(struct process *process, const struct operation *signaller, const struct clock *clock);
