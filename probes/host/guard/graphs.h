// What the guard needs to know of each executable graph, gathered ahead so that a launch has little to do.
// A launch counts as one operation: its uses begin together, and end when the host hears from any part of it.
#pragma once

#include "host/guard/uses.h"
#include "order/order.h"

struct graph_effects {
    struct uses uses;
    ARRAY(uint64_t) events;         // that its nodes record
    ARRAY(uint64_t) host_functions; // their tokens
    struct clock latest_launch;
};

// Takes the records from RECORD_NODE to RECORD_EXEC_END, and ignores others.
void graphs_apply(const struct record *record);
// NULL if the graph is unknown.
struct graph_effects *graphs_effects(uint64_t handle);
