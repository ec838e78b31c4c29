// Allocations begin and end, and each use must lie between.
#pragma once

#include "model/process.h"

// Records of the host's allocations and frees; ignores the rest.
void lifetimes_take(struct process *process, const struct record *record);
// An allocation or a free in stream order.
void lifetimes_run(struct process *process, const struct memory_record *record, struct operation *operation,
                   const struct clock *clock);
// `clock` is what the free follows; NULL ends the allocation without a check. Returns whether a use conflicts with it.
bool lifetimes_end(struct process *process, struct allocation *allocation, struct operation *death,
                   const struct clock *clock);
// Ends what still lives at its addresses.
struct allocation *lifetimes_add(struct process *process, unsigned kind, uint64_t address, uint64_t size,
                                 uint64_t backing_handle, const struct call *call);
// The process is gone.
void lifetimes_forget_all(struct process *process);
// Reports the accesses in hand that lie outside their allocation's life, and drops those to freed memory.
void lifetimes_check_uses(struct process *process, struct operation *operation, const struct clock *clock);
// Whether a use that follows `clock` may come before the allocation's life, or after.
bool lifetimes_is_outside(const struct process *process, const struct allocation *allocation,
                          const struct clock *clock);
