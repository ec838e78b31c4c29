// The graph registry from within. registry.c keeps it, schedule.c plans an executable graph, and replay.c runs it.
#pragma once

#include "order/state.h"

struct node_plan {
    uint32_t lane; // index into the executable's lanes
    ARRAY(struct shape_item) edges_in;
    // During a launch:
    struct clock clock;
    struct epoch epoch;
};

// Invariant: each node has a plan; the schedule holds a node at most once, and after the start of each edge into it;
// a node shares its lane only with nodes that precede or follow it.
struct tracked_exec {
    struct exec exec; // its arrays are the ones below
    uint64_t handle, created;
    ARRAY(struct exec_node) nodes;
    ARRAY(struct node_plan) plans;
    ARRAY(uint32_t) schedule, lanes;
    size_t last_edited;
    ARRAY(const struct record *) ordering_work; // of its enabled nodes: all that concerns events and host functions
    uint64_t ordering_edits;                    // when that was listed
    struct clock finished;                      // its latest launch, which the next one follows
    struct epoch latest;
    UT_hash_handle hh;
};

// Records that make, edit and end graphs; ignores the rest.
void registry_take(struct order_process *process, const struct record *record);
void registry_free(struct order_process *process);
bool registry_is_consistent(const struct order_process *process);

// Puts the nodes in an order to run them in, and strings them on lanes.
void schedule_exec(struct tracked_exec *exec, struct lanes *lanes);

// The launch's stream is in hand, and is about to get the launch's epoch.
void replay_begin(struct order_process *process, const struct pair_record *record);
void replay_finish(struct order_process *process);
