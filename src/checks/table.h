// The checks of one process, as its observer in the model.
#pragma once

#include "checks/check.h"

// Sees each process's records as the model does, without judging them.
struct spectator {
    // Returns what the other two are given.
    void *(*open)(void *self, struct process *process, const struct process_identity *identity);
    void (*record)(void *view, const struct record *record, const struct order_step *step);
    void (*close)(void *view);
    void *self;
};

// Adds a process to the model, with the checks that `shared` asks for. `spectator` may be NULL.
struct checks *checks_create(struct checks shared, struct model *model, uint32_t process_id, struct frame_source frames,
                             const struct spectator *spectator);
// Ends the process, reports what was still held, and frees the checks.
void checks_finish(struct checks *checks, bool timed_out);
