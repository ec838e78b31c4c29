// Watches one process for kernels with unknown ranges that run beside other work. A zeroed watch is ready.
#pragma once

#include "base/array.h"
#include "model/coverage.h"
#include "model/model.h"

struct unknown_launch {
    const struct kernel *kernel;
    struct blind_spot *missed; // or NULL, if all its accesses have at least their bounds
    bool was_exposed;
};

// Invariant: `busy` lists the lanes that are marked as listed, and `uncounted` is the number of kernels they hold.
struct concurrency {
    ARRAY(struct busy_lane) lanes;
    ARRAY(uint32_t) busy;
    size_t uncounted;
    ARRAY(struct unknown_launch) revealed; // by the latest operation, itself included
};

// A deferred launch is other work to the rest, but is not counted here itself.
void concurrency_add(struct process *process, const struct operation *operation, const struct clock *clock,
                     bool is_deferred, struct unknown_launch launch);
// Whether any that may be pending is not in the clock.
bool concurrency_has_work_beside(struct process *process, const struct clock *clock);
bool concurrency_is_consistent(const struct concurrency *concurrency);
void concurrency_free(struct concurrency *concurrency);
