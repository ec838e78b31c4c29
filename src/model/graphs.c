#include "model/graphs.h"

#include "model/schedule.h"
#include "model/work.h"
#include "trace/schema.h"

struct node_binding {
    uint64_t handle;
    struct node *node;
    UT_hash_handle hh;
};

// A graph is known by its first node, whose end is seen; a graph's own handle is recycled unseen.
struct graph_identity {
    uint64_t first_node, serial;
    UT_hash_handle hh;
};

static struct node *node_keep(struct node *node) {
    if (node)
        node->references++;
    return node;
}

static void node_release(struct node *node) {
    if (!node || --node->references)
        return;
    ARRAY_EACH (use, node->uses) {
        operation_release(use->operation);
        allocation_release(use->access.allocation);
    }
    ARRAY_FREE(node->uses);
    free(node->record);
    free(node);
}

// Graph memory is left out: it is born again at each launch, and judged by its address then.
static void remember_use(struct node *node, struct operation *operation, const struct access *access) {
    struct allocation *allocation = access->allocation;
    if (allocation->death || allocation->kind == MEMORY_GRAPH || allocation->kind == MEMORY_UNSEEN)
        return;
    ARRAY_EACH (use, node->uses) {
        if (use->access.allocation == allocation) {
            use->access = use->access.certainty < access->certainty ? *access : use->access;
            return;
        }
    }
    allocation_keep(allocation);
    ARRAY_PUSH(node->uses, (struct party){operation_keep(operation), *access});
}

static struct node *node_create(struct process *process, const struct node_record *record) {
    struct node *node = NEW(struct node);
    node->references = 1;
    node->record = alloc_copy(record, record->head.size);
    uint32_t device = order_context(&process->order, record->call.context)->device;
    NODE_WORK_EACH (work, node->record) {
        ((struct handle_record *)work)->handle = 0; // its stream is whichever the graph is launched into
        struct operation *operation = work_describe(process, work, device, NULL);
        if (!operation)
            continue;
        ARRAY_EACH (access, process->accesses)
            remember_use(node, operation, access);
        if (record->capture)
            process->observer->captured(process->observer, record->capture, operation, &process->accesses);
        operation_release(operation);
    }
    return node;
}

static struct node *node_of(const struct graphs *graphs, uint64_t handle) {
    struct node_binding *binding = TABLE_FIND(graphs->nodes, handle);
    return binding ? binding->node : NULL;
}

static void binding_free(struct node_binding *binding) {
    node_release(binding->node);
    free(binding);
}

// Takes over the reference. NULL ends the handle.
static void bind(struct graphs *graphs, uint64_t handle, struct node *node) {
    struct node_binding *binding = TABLE_FIND(graphs->nodes, handle);
    if (binding) {
        HASH_DEL(graphs->nodes, binding);
        binding_free(binding);
    }
    if (node) {
        binding = alloc_copy(&(struct node_binding){.handle = handle, .node = node}, sizeof *binding);
        TABLE_ADD(graphs->nodes, handle, binding);
    }
}

static void end_node(struct graphs *graphs, uint64_t handle) {
    struct graph_identity *identity = TABLE_FIND(graphs->identities, handle);
    if (identity)
        HASH_DEL(graphs->identities, identity);
    free(identity);
    bind(graphs, handle, NULL);
}

static uint64_t graph_serial(struct graphs *graphs, uint64_t first_node) {
    struct graph_identity *identity = TABLE_FIND(graphs->identities, first_node);
    if (!identity) {
        identity = alloc_copy(&(struct graph_identity){first_node, .serial = ++graphs->serials}, sizeof *identity);
        TABLE_ADD(graphs->identities, first_node, identity);
    }
    return identity->serial;
}

static struct exec *exec_to_edit(struct process *process, uint64_t handle, const struct call *call) {
    struct exec *exec = TABLE_FIND(process->graphs.execs, handle);
    if (exec && exec->launcher.call.name && lanes_known(&process->order.lanes, exec->launcher.point) < GRADE_PRACTICAL)
        process->observer->graph_hazard(process->observer, &(struct graph_hazard){HAZARD_UPDATE_BESIDE_LAUNCHER,
                                                                                  exec->launcher, .later.call = *call});
    return exec;
}

// Programs edit nodes in the order they made them, so the search goes on from the last hit.
static struct exec_node *exec_node_of(struct exec *exec, uint64_t handle) {
    for (size_t tried = 0; exec && tried < exec->nodes.count; tried++) {
        exec->last_edited = (exec->last_edited + (tried > 0)) % exec->nodes.count;
        if (exec->nodes.items[exec->last_edited].handle == handle)
            return &exec->nodes.items[exec->last_edited];
    }
    return NULL;
}

static void replace_work(struct exec_node *target, struct node *node) {
    node_release(target->node);
    target->node = node;
}

static void take_node(struct process *process, const struct node_record *record) {
    if (!record->exec) {
        bind(&process->graphs, record->node, node_create(process, record));
        return;
    }
    struct exec_node *target = exec_node_of(exec_to_edit(process, record->exec, &record->call), record->node);
    if (target)
        replace_work(target, node_create(process, record));
    else
        process_blind_spot(process, "edit of an unknown graph node");
}

// An update has the same nodes in the same order. They keep their handles, and stay disabled if they were.
static void read_shape(struct graphs *graphs, struct exec *exec, const struct exec_record *record, size_t first) {
    const struct shape_item *items = RECORD_ITEMS(record);
    size_t index = first;
    for (const struct shape_item *item = items; item < items + record->count; item++) {
        if (item->kind == SHAPE_NODE) {
            if (index == exec->nodes.count)
                ARRAY_PUSH(exec->nodes, (struct exec_node){.handle = item->from, .flags = item->to});
            struct exec_node *node = &exec->nodes.items[index++];
            replace_work(node, item->to & NODE_NO_WORK ? NULL : node_keep(node_of(graphs, item->from)));
            if (!record->child) {
                node->flags = item->to;
                node->edges_in.count = 0;
            }
        } else if (!record->child && item->from < index && item->to < index) {
            ARRAY_PUSH(exec->nodes.items[item->to].edges_in, *item);
        }
    }
}

static void exec_free(struct exec *exec) {
    ARRAY_EACH (node, exec->nodes) {
        node_release(node->node);
        ARRAY_FREE(node->edges_in);
        clock_free(&node->clock);
    }
    ARRAY_FREE(exec->nodes);
    ARRAY_FREE(exec->schedule);
    ARRAY_FREE(exec->lanes);
    clock_free(&exec->finished);
    free(exec);
}

// Nothing waits for a node's own lane, so it is declared complete here, once the whole launch is.
static void free_retired(struct process *process) {
    struct lanes *lanes = &process->order.lanes;
    for (struct exec **link = &process->graphs.retired, *exec; (exec = *link);) {
        if (!lanes_all_known(lanes, &exec->finished)) {
            link = &exec->next_retired;
            continue;
        }
        ARRAY_EACH (lane, exec->lanes) {
            lanes_learn_point(lanes, (struct point){*lane, lanes->last[*lane]});
            lanes_release(lanes, *lane);
        }
        *link = exec->next_retired;
        exec_free(exec);
    }
    process->graphs.seen_lessons = lanes->lessons;
}

static void end_exec(struct process *process, struct exec *exec) {
    struct graphs *graphs = &process->graphs;
    HASH_DEL(graphs->execs, exec);
    graphs->device_launchable -= (exec->flags & EXEC_DEVICE_LAUNCH) != 0;
    exec->next_retired = graphs->retired;
    graphs->retired = exec;
    if (graphs->seen_lessons != process->order.lanes.lessons || !exec->launches)
        free_retired(process);
}

static struct exec *add_exec(struct process *process, const struct exec_record *record) {
    struct graphs *graphs = &process->graphs;
    struct exec *exec = TABLE_FIND(graphs->execs, record->exec);
    if (exec)
        end_exec(process, exec);
    exec = NEW(struct exec);
    exec->handle = record->exec;
    exec->serial = ++graphs->serials;
    exec->created = record->call.ended;
    exec->flags = record->call.flags;
    graphs->device_launchable += (exec->flags & EXEC_DEVICE_LAUNCH) != 0;
    TABLE_ADD(graphs->execs, handle, exec);
    return exec;
}

static void take_exec(struct process *process, const struct exec_record *record) {
    struct exec *exec = record->call.flags & EXEC_UPDATE ? exec_to_edit(process, record->exec, &record->call)
                                                         : add_exec(process, record);
    const struct exec_node *parent = record->child ? exec_node_of(exec, record->child) : NULL;
    if (!exec || (record->child && !parent)) {
        process_blind_spot(process, "edit of an unknown graph node");
        return;
    }
    read_shape(&process->graphs, exec, record, parent ? (size_t)(parent - exec->nodes.items) + 1 : 0);
    if (!parent && record->count)
        exec->graph = graph_serial(&process->graphs, ((const struct shape_item *)RECORD_ITEMS(record))->from);
    schedule_exec(exec, &process->order.lanes);
}

static void take_list(struct graphs *graphs, const struct list_record *record) {
    const struct node_copy_item *copies = RECORD_ITEMS(record);
    const uint64_t *ended = RECORD_ITEMS(record);
    for (uint32_t i = 0; i < record->count; i++) {
        if (record->head.type == RECORD_NODES_END)
            end_node(graphs, ended[i]);
        else
            bind(graphs, copies[i].copy, node_keep(node_of(graphs, copies[i].original)));
    }
}

static void take_enable(struct process *process, const struct node_enable_record *record) {
    struct exec_node *node = exec_node_of(exec_to_edit(process, record->exec, &record->call), record->node);
    if (node)
        node->disabled = !(record->call.flags & NODE_ENABLED);
}

static void take_exec_end(struct process *process, const struct handle_record *record) {
    struct exec *exec = TABLE_FIND(process->graphs.execs, record->handle);
    if (exec && record->call.began >= exec->created)
        end_exec(process, exec);
}

void graphs_take(struct process *process, const struct record *record) {
    if (record->type == RECORD_NODE)
        take_node(process, (const struct node_record *)record);
    else if (record->type == RECORD_NODE_COPIES || record->type == RECORD_NODES_END)
        take_list(&process->graphs, (const struct list_record *)record);
    else if (record->type == RECORD_NODE_ENABLE)
        take_enable(process, (const struct node_enable_record *)record);
    else if (record->type == RECORD_EXEC)
        take_exec(process, (const struct exec_record *)record);
    else if (record->type == RECORD_EXEC_END)
        take_exec_end(process, (const struct handle_record *)record);
}

void graphs_free(struct graphs *graphs) {
    TABLE_FREE(graphs->execs, exec_free);
    TABLE_FREE(graphs->nodes, binding_free);
    TABLE_FREE(graphs->identities, free);
    for (struct exec *exec; (exec = graphs->retired); exec_free(exec))
        graphs->retired = exec->next_retired;
}
