// The accesses of work that a library queued, from the operands of the call that it was in.
#pragma once

#include "model/process.h"
#include "trace/library_call.h"

// As kernels_accesses, into process->accesses, for a launch that has a library_call_item.
const struct kernel *library_launch_accesses(struct process *process, const struct launch_record *launch,
                                             uint32_t module_copy, struct launch_knowledge *knowledge);
// A copy's or memset's own accesses stay as they are, and take the names of the operands that they are to.
void library_name_accesses(struct process *process, const struct library_call_item *call);
// For a closed library's launch that came with no operands: blames the call, if its stack shows one.
void library_blame_call(struct process *process, const struct operation *operation, struct launch_knowledge *knowledge);
