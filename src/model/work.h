// Runs one piece of GPU work against the model, whether a stream or a graph holds it.
#pragma once

#include "model/process.h"

// Makes the record's operation, or NULL if it only orders, and leaves its accesses in process->accesses.
// `knowledge` may be NULL.
struct operation *work_describe(struct process *process, const struct record *record, uint32_t device,
                                struct launch_knowledge *knowledge);
void work_run(struct process *process, const struct record *record, const struct placement *placement);
// The wait itself is already in the placement's clock.
void work_note_event_wait(struct process *process, const struct call *call, const struct event *event,
                          const struct placement *placement);
// Gives the operation its place.
void work_place(struct process *process, struct operation *operation, const struct placement *placement);
// Tells the observer of the conflicts that the history has just found.
void work_report_conflicts(struct process *process);
