// What the host learns, and the snapshots that it will learn later: when a thread's wait ends, or a host function
// starts.
#pragma once

#include "order/order.h"

enum promise_kind { PROMISE_WAIT, PROMISE_HOST_FUNCTION };

// Returns an empty clock to fill. Promises of one kind and owner are kept in the order made.
struct clock *promise_make(struct order *order, enum promise_kind kind, uint64_t owner);
// The host learns the oldest at `grade`. Returns false if there is none.
bool promise_keep(struct order *order, enum promise_kind kind, uint64_t owner, enum grade grade);
void promise_start_host_function(struct order *order, uint64_t token);
void thread_learns(struct order *order, uint32_t thread, const struct clock *clock, enum grade grade);
void promises_free(struct order *order);
