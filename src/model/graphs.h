// Graph nodes and executable graphs. graphs.c keeps them; replay.c runs a launch, node by node.
#pragma once

#include "model/history.h"

// What a node does. An edit makes a new one, so clones and executable graphs can share it.
struct node {
    unsigned references;
    struct node_record *record;
    ARRAY(struct party) uses; // one for each allocation that it used when it was made, which is kept
};

struct exec_node {
    uint64_t handle; // in the graph that was instantiated; edits name it so
    struct node *node;
    uint32_t flags;
    bool disabled;
    uint32_t lane; // index into the executable's lanes
    ARRAY(struct shape_item) edges_in;
    // During a launch:
    struct clock clock;
    struct point point;
};

// A launch that involves a device-launchable graph.
struct device_use {
    struct call call; // its name is 0 if there has been none
    struct stream_label stream;
    struct point point;
};

struct exec {
    uint64_t handle, serial;
    uint64_t graph; // a serial too
    uint64_t created;
    uint32_t flags;
    ARRAY(struct exec_node) nodes;
    ARRAY(uint32_t) schedule; // node numbers, each after all that it depends on
    ARRAY(uint32_t) lanes;
    size_t last_edited;
    uint64_t launches;
    struct clock finished; // its latest launch, which the next one follows
    struct device_use host_launch, launcher;
    UT_hash_handle hh;
    struct exec *next_retired;
};

struct graphs {
    struct node_binding *nodes;
    struct graph_identity *identities;
    struct exec *execs;
    struct exec *retired; // destroyed, but their lanes are busy
    uint64_t serials, seen_lessons;
    size_t device_launchable;
};

enum graph_hazard_kind {
    HAZARD_UNFREED_MEMORY,         // `earlier` allocated what a relaunch finds unfreed
    HAZARD_FREE_PENDING,           // `earlier` frees it, but the relaunch does not wait for that
    HAZARD_TAIL_RELAUNCH,          // `earlier` launched the same launcher, and is not known to be over
    HAZARD_LAUNCH_BESIDE_LAUNCHER, // the host and a launcher both launch a device-launchable graph
    HAZARD_UPDATE_BESIDE_LAUNCHER,
};

struct graph_hazard {
    enum graph_hazard_kind kind;
    struct device_use earlier, later;
    bool launcher_is_later;
    const struct allocation *allocation;
};

struct process;

// Records that make, edit and end graphs; ignores the rest.
void graphs_take(struct process *process, const struct record *record);
void graphs_launch(struct process *process, const struct pair_record *record, const struct order_step *step);
void graphs_free(struct graphs *graphs);
