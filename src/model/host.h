// What the CPU does to memory: single accesses, those that last (MPI's), and those made inside host functions.
#pragma once

#include "model/model.h"

struct host_function {
    uint64_t token;
    struct timestamp timestamp;
    uint32_t thread; // that runs it; 0 until it starts
    uint64_t start_tick;
};

struct host {
    ARRAY(struct host_function) functions; // those yet to start, and the latest on each of the driver's threads
    struct lasting_access *lasting;
};

// Records of host accesses and host functions' starts; ignores the rest.
void host_take(struct process *process, const struct record *record);
void host_queue_function(struct host *host, uint64_t token, const struct timestamp *timestamp);
// Whether it is between an MPI call's buffer and work that MPI itself queued, as a CUDA-aware one does to move the
// data.
bool host_meets_own_work(struct process *process, const struct conflict *conflict);
bool host_stack_is_in_mpi(const struct stack *stack);
void host_free(struct process *process);
