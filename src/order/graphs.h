// The graph registry's nodes and executable graphs, as others may see them.
#pragma once

#include "trace/records.h"

// What a user of the registry keeps with a node or an executable graph, as the first member of its own struct.
struct attachment {
    void (*release)(struct attachment *attachment);
};

// What a node does. An edit makes a new one, so clones and executable graphs can share it.
struct graph_node {
    const struct node_record *record; // its work has no stream: that is whichever the graph is launched into
    struct attachment *attachment;
};

struct exec_node {
    uint64_t handle;               // in the graph that was instantiated; edits name it so
    const struct graph_node *work; // NULL if it has none, or none that was seen
    uint32_t flags;                // NODE_CONDITIONAL, NODE_NO_WORK
    bool disabled;
};

struct exec {
    uint64_t serial, graph; // never reused, unlike their handles
    uint32_t flags;
    uint64_t launches, edits;
    const struct exec_node *nodes;
    const uint32_t *schedule; // node numbers, each after all that it depends on
    size_t node_count, scheduled_count;
    struct attachment *attachment;
};

static inline const struct record *exec_node_first_work(const struct exec_node *node) {
    return node->work && node->work->record->count ? RECORD_ITEMS(node->work->record) : NULL;
}
