// The words of memory that are known to hold pointers: those that the host uploaded, until something may have written
// them, and for one launch those that the probe read in pinned or managed memory. A zeroed set is empty.
#pragma once

#include "model/kernels.h"

struct pointer_tables {
    struct range_map words;
    size_t count, in_variables;
    ARRAY(struct launch_table) for_launches; // that have yet to come
    uint64_t launch_in_hand;                 // when the call of the latest began
};

void tables_take(struct process *process, const struct pointers_record *record);
void tables_end_launch(struct process *process);
void tables_forget(struct process *process, struct byte_range addresses);
void tables_forget_all(struct process *process);
// For the work in hand, whose accesses are in process->accesses. `is_blind` if some have no known place.
void tables_note_work(struct process *process, const struct operation *operation, bool is_blind);
void tables_free(struct pointer_tables *tables);

// Whether a launch with those accesses as guesses may read or write any.
bool tables_are_in_reach(const struct process *process);
bool tables_pointer_at(const struct process *process, uint64_t address, uint64_t *pointer);

// The words as one kernel names them.
struct tables_view {
    struct known_memory memory;
    struct process *process;
    uint32_t image, module_copy;
};

struct tables_view tables_view_of(struct process *process, const struct kernel *kernel, uint32_t module_copy);
// Whether it is worth evaluating the launch again with them.
bool tables_may_explain(const struct tables_view *view, const struct kernel_footprint *footprint);
// A kernel that changes a table may load other pointers than it began with.
bool tables_are_written(const struct tables_view *view, const struct kernel_footprint *footprint);
