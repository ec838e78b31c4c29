#include "host/guard/graphs.h"

struct node {
    uint64_t handle;
    struct graph_effects effects;
    UT_hash_handle hh;
};

struct exec {
    uint64_t handle;
    struct node *nodes;
    struct graph_effects effects; // of all its nodes
    bool changed;
    UT_hash_handle hh;
};

// Only nodes that have an effect are kept.
static struct node *graph_nodes;
static struct exec *execs;

static void effects_clear(struct graph_effects *effects) {
    ARRAY_FREE(effects->uses);
    ARRAY_FREE(effects->events);
    ARRAY_FREE(effects->host_functions);
}

static void effects_add(struct graph_effects *effects, const struct graph_effects *more) {
    ARRAY_EACH (use, more->uses)
        uses_add(&effects->uses, use);
    ARRAY_EACH (event, more->events)
        ARRAY_PUSH(effects->events, *event);
    ARRAY_EACH (token, more->host_functions)
        ARRAY_PUSH(effects->host_functions, *token);
}

static void node_free(struct node *node) {
    effects_clear(&node->effects);
    free(node);
}

static void remove_node(struct node **table, uint64_t handle) {
    struct node *node = TABLE_FIND(*table, handle);
    if (node) {
        HASH_DEL(*table, node);
        node_free(node);
    }
}

static void add_to_node(struct node **table, uint64_t handle, const struct graph_effects *effects) {
    if (!effects->uses.count && !effects->events.count && !effects->host_functions.count)
        return;
    struct node *node = TABLE_FIND(*table, handle);
    if (!node) {
        node = NEW(struct node);
        node->handle = handle;
        TABLE_ADD(*table, handle, node);
    }
    effects_add(&node->effects, effects);
}

static void copy_node(struct node **table, uint64_t copy, uint64_t original) {
    struct node *node = TABLE_FIND(graph_nodes, original);
    if (node)
        add_to_node(table, copy, &node->effects);
}

static void define_node(const struct node_record *record) {
    struct exec *exec = TABLE_FIND(execs, record->exec);
    if (record->exec && !exec)
        return;
    struct graph_effects effects = {0};
    const unsigned char *next = RECORD_ITEMS(record), *end = next + record->count;
    while (next < end) {
        const struct record *work = (const struct record *)next;
        const struct pair_record *pair = (const struct pair_record *)next;
        uses_collect(&effects.uses, work);
        if (work->type == RECORD_EVENT_RECORD)
            ARRAY_PUSH(effects.events, pair->object);
        else if (work->type == RECORD_HOST_FUNCTION)
            ARRAY_PUSH(effects.host_functions, pair->object);
        next = work->size ? next + work->size : end;
    }
    struct node **table = exec ? &exec->nodes : &graph_nodes;
    remove_node(table, record->node);
    add_to_node(table, record->node, &effects);
    effects_clear(&effects);
    if (exec)
        exec->changed = true;
}

// The nodes of an updated nested graph are filed under the node that holds it.
static void define_exec(const struct exec_record *record) {
    struct exec *exec = TABLE_FIND(execs, record->exec);
    if (!exec) {
        exec = NEW(struct exec);
        exec->handle = record->exec;
        TABLE_ADD(execs, handle, exec);
    }
    if (record->child)
        remove_node(&exec->nodes, record->child);
    else
        TABLE_FREE(exec->nodes, node_free);
    const struct shape_item *items = RECORD_ITEMS(record);
    for (const struct shape_item *item = items; item < items + record->count; item++)
        if (item->kind == SHAPE_NODE)
            copy_node(&exec->nodes, record->child ? record->child : item->from, item->from);
    exec->changed = true;
}

static void end_exec(uint64_t handle) {
    struct exec *exec = TABLE_FIND(execs, handle);
    if (!exec)
        return;
    HASH_DEL(execs, exec);
    TABLE_FREE(exec->nodes, node_free);
    effects_clear(&exec->effects);
    clock_free(&exec->effects.latest_launch);
    free(exec);
}

static void apply_list(const struct list_record *list) {
    const struct node_copy_item *copies = RECORD_ITEMS(list);
    const uint64_t *ended = RECORD_ITEMS(list);
    for (size_t i = 0; i < list->count; i++) {
        remove_node(&graph_nodes, list->head.type == RECORD_NODES_END ? ended[i] : copies[i].copy);
        if (list->head.type == RECORD_NODE_COPIES)
            copy_node(&graph_nodes, copies[i].copy, copies[i].original);
    }
}

void graphs_apply(const struct record *record) {
    if (record->type == RECORD_NODE)
        define_node((const struct node_record *)record);
    else if (record->type == RECORD_NODE_COPIES || record->type == RECORD_NODES_END)
        apply_list((const struct list_record *)record);
    else if (record->type == RECORD_EXEC)
        define_exec((const struct exec_record *)record);
    else if (record->type == RECORD_EXEC_END)
        end_exec(record_handle(record));
}

struct graph_effects *graphs_effects(uint64_t handle) {
    struct exec *exec = TABLE_FIND(execs, handle);
    if (exec && exec->changed) {
        exec->changed = false;
        effects_clear(&exec->effects);
        HASH_EACH (node, exec->nodes)
            effects_add(&exec->effects, &node->effects);
    }
    return exec ? &exec->effects : NULL;
}
