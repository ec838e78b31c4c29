// The uses of memory that the guard keeps with the graph registry's nodes and executable graphs, gathered ahead so
// that a launch has little to do. A launch counts as one operation: its uses begin together, and end when the host
// hears from any part of it.
#pragma once

#include "host/guard/uses.h"
#include "order/order.h"

// For the node or executable graph that the record in hand has made, if any.
void graphs_attach(struct order_process *process, const struct order_step *step);
// Those of its enabled nodes.
const struct uses *graphs_uses(const struct exec *exec);
