// The lives of the blocks that pools cut from allocations, and what graphs do to blocks that have changed hands.
// A graph keeps the addresses of the blocks that it was captured with. A zeroed state is empty.
#pragma once

#include "model/kernels.h"

struct node_uses;

struct pools {
    unsigned open_captures;
    bool used_by_graphs; // until then nothing below matters, and blocks have no values
    struct range_map unowned_writes;
    size_t unowned_write_count;
};

// ALLOC and FREE of a block, and the bounds of captures. Ignores the rest.
void pools_take(struct process *process, const struct record *record);
void pools_free(struct pools *pools);

// Whether a node's use is of a block that it had no right to outlive.
bool pools_is_stale(const struct process *process, const struct access *use);
// Whether a node of that executable graph may write over the value of a block that has taken the place of one of its
// own.
bool pools_may_overwrite(const struct process *process, const struct node_uses *node, uint64_t exec);

// These two are for the work in hand, whose accesses are in process->accesses.
bool pools_may_meet_overwrite(const struct process *process);
void pools_note_work(struct process *process, struct operation *operation, const struct clock *clock);
