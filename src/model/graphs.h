// What the model keeps with the registry's nodes and executable graphs. graphs.c attaches it, and replay.c runs a
// launch's work, node by node.
#pragma once

#include "model/process.h"

struct node_uses {
    struct attachment attachment;
    ARRAY(struct operation_access) uses; // one for each allocation that it used when it was made, which is kept
    const char *unseen_pool;             // one that it uses, whose blocks are not reported
};

// A launch that involves a device-launchable graph.
struct noted_launch {
    struct stream_call by;
    struct timestamp timestamp;
};

struct exec_launches {
    struct attachment attachment;
    size_t *device_launchable; // the process's count, if it is among them
    struct noted_launch by_host;
    struct noted_launch launcher; // of a graph whose kernel was handed this one
    struct clock launcher_clock;
};

static inline struct exec_launches *launches_of(const struct exec *exec) {
    return (struct exec_launches *)exec->attachment;
}

// Records that make and edit graphs; ignores the rest.
void graphs_take(struct process *process, const struct record *record, const struct order_step *step);
void graphs_launch(struct process *process, const struct pair_record *record, const struct order_step *step);
