#include "order/registry.h"

#include "trace/schema.h"

struct counted_node {
    struct graph_node node;
    unsigned references;
};

struct node_binding {
    uint64_t handle;
    const struct graph_node *node;
    UT_hash_handle hh;
};

// A graph is known by its first node, whose end is seen; a graph's own handle is recycled unseen.
struct graph_identity {
    uint64_t first_node, serial;
    UT_hash_handle hh;
};

// It was destroyed, but its lanes are busy until its last launch is over.
struct retired_exec {
    struct epoch latest;
    uint32_t *lanes;
    size_t lane_count;
};

static void release_attachment(struct attachment *attachment) {
    if (attachment)
        attachment->release(attachment);
}

void order_attach(struct order_process *process, struct attachment *attachment) {
    *process->attachment = attachment;
}

static const struct graph_node *node_keep(const struct graph_node *node) {
    if (node)
        ((struct counted_node *)node)->references++;
    return node;
}

static void node_release(const struct graph_node *node) {
    struct counted_node *counted = (struct counted_node *)node;
    if (!counted || --counted->references)
        return;
    release_attachment(node->attachment);
    free((void *)node->record);
    free(counted);
}

static const struct graph_node *node_create(struct order_process *process, const struct node_record *record) {
    struct counted_node *counted = NEW(struct counted_node);
    counted->references = 1;
    counted->node.record = alloc_copy(record, record->head.size);
    NODE_WORK_EACH (work, counted->node.record)
        ((struct handle_record *)work)->handle = 0;
    process->attachment = &counted->node.attachment;
    return process->step.node = &counted->node;
}

static const struct graph_node *node_of(const struct order_process *process, uint64_t handle) {
    struct node_binding *binding = TABLE_FIND(process->nodes, handle);
    return binding ? binding->node : NULL;
}

static void binding_free(struct node_binding *binding) {
    node_release(binding->node);
    free(binding);
}

// Takes over the reference. NULL ends the handle.
static void bind(struct order_process *process, uint64_t handle, const struct graph_node *node) {
    struct node_binding *binding = TABLE_FIND(process->nodes, handle);
    if (binding) {
        HASH_DEL(process->nodes, binding);
        binding_free(binding);
    }
    if (node) {
        binding = alloc_copy(&(struct node_binding){.handle = handle, .node = node}, sizeof *binding);
        TABLE_ADD(process->nodes, handle, binding);
    }
}

static void end_node(struct order_process *process, uint64_t handle) {
    struct graph_identity *identity = TABLE_FIND(process->identities, handle);
    if (identity)
        HASH_DEL(process->identities, identity);
    free(identity);
    bind(process, handle, NULL);
}

static uint64_t graph_serial(struct order_process *process, uint64_t first_node) {
    struct graph_identity *identity = TABLE_FIND(process->identities, first_node);
    if (!identity) {
        identity =
            alloc_copy(&(struct graph_identity){first_node, .serial = ++process->order->serials}, sizeof *identity);
        TABLE_ADD(process->identities, first_node, identity);
    }
    return identity->serial;
}

const struct exec *order_exec(const struct order_process *process, uint64_t handle) {
    return (const struct exec *)TABLE_FIND(process->execs, handle);
}

static struct tracked_exec *exec_to_edit(struct order_process *process, uint64_t handle) {
    struct tracked_exec *tracked = TABLE_FIND(process->execs, handle);
    if (tracked) {
        tracked->exec.edits++;
        process->step.exec = &tracked->exec;
    }
    return tracked;
}

// Programs edit nodes in the order they made them, so the search goes on from the last hit.
static struct exec_node *exec_node_of(struct tracked_exec *tracked, uint64_t handle) {
    for (size_t tried = 0; tracked && tried < tracked->nodes.count; tried++) {
        tracked->last_edited = (tracked->last_edited + (tried > 0)) % tracked->nodes.count;
        if (tracked->nodes.items[tracked->last_edited].handle == handle)
            return &tracked->nodes.items[tracked->last_edited];
    }
    return NULL;
}

static void replace_work(struct exec_node *target, const struct graph_node *work) {
    node_release(target->work);
    target->work = work;
}

static void take_node(struct order_process *process, const struct node_record *record) {
    if (!record->exec) {
        bind(process, record->node, node_create(process, record));
        return;
    }
    struct exec_node *target = exec_node_of(exec_to_edit(process, record->exec), record->node);
    if (target)
        replace_work(target, node_create(process, record));
    process->step.edits_unknown_node = !target;
}

// An update has the same nodes in the same order. They keep their handles, and stay disabled if they were.
static void read_shape(struct order_process *process, struct tracked_exec *tracked, const struct exec_record *record,
                       size_t first) {
    const struct shape_item *items = RECORD_ITEMS(record);
    size_t index = first;
    for (const struct shape_item *item = items; item < items + record->count; item++) {
        if (item->kind != SHAPE_NODE) {
            if (!record->child && item->from < index && item->to < index)
                ARRAY_PUSH(tracked->plans.items[item->to].edges_in, *item);
            continue;
        }
        if (index == tracked->nodes.count) {
            ARRAY_PUSH(tracked->nodes, (struct exec_node){.handle = item->from, .flags = item->to});
            ARRAY_PUSH(tracked->plans, (struct node_plan){0});
        }
        struct exec_node *node = &tracked->nodes.items[index];
        replace_work(node, item->to & NODE_NO_WORK ? NULL : node_keep(node_of(process, item->from)));
        if (!record->child) {
            node->flags = item->to;
            tracked->plans.items[index].edges_in.count = 0;
        }
        index++;
    }
}

// Nothing waits for a node's own lane, so it is declared complete here, once the whole launch is.
static void free_retired(struct order_process *process, size_t first) {
    struct lanes *lanes = &process->order->lanes;
    for (size_t i = process->retired.count; i-- > first;) {
        struct retired_exec *retired = &process->retired.items[i];
        if (!lanes_can_forget(lanes, retired->latest))
            continue;
        struct witness witness = lanes->witnesses[retired->latest.lane][GRADE_SETTLED];
        for (const uint32_t *lane = retired->lanes; lane && lane < retired->lanes + retired->lane_count; lane++) {
            lanes_learn_epoch(lanes, (struct epoch){lanes->last[*lane], *lane}, GRADE_SETTLED, &witness);
            lanes_release(lanes, *lane);
        }
        free(retired->lanes);
        ARRAY_SWAP_OUT(process->retired, i);
    }
    process->retired_version = lanes->knowledge_version;
}

static void end_exec(struct order_process *process, struct tracked_exec *tracked) {
    HASH_DEL(process->execs, tracked);
    ARRAY_PUSH(process->retired, (struct retired_exec){tracked->latest, tracked->lanes.items, tracked->lanes.count});
    free_retired(process,
                 process->retired_version == process->order->lanes.knowledge_version ? process->retired.count - 1 : 0);
    release_attachment(tracked->exec.attachment);
    ARRAY_EACH (node, tracked->nodes)
        node_release(node->work);
    ARRAY_EACH (plan, tracked->plans) {
        ARRAY_FREE(plan->edges_in);
        clock_release(&plan->clock);
    }
    ARRAY_FREE(tracked->nodes);
    ARRAY_FREE(tracked->plans);
    ARRAY_FREE(tracked->schedule);
    ARRAY_FREE(tracked->ordering_work);
    clock_release(&tracked->finished);
    free(tracked);
}

static struct tracked_exec *add_exec(struct order_process *process, const struct exec_record *record) {
    struct tracked_exec *tracked = TABLE_FIND(process->execs, record->exec);
    if (tracked)
        end_exec(process, tracked);
    tracked = NEW(struct tracked_exec);
    tracked->exec = (struct exec){.serial = ++process->order->serials, .flags = record->call.flags, .edits = 1};
    tracked->handle = record->exec;
    tracked->created = record->call.ended;
    TABLE_ADD(process->execs, handle, tracked);
    process->step.exec = &tracked->exec;
    process->attachment = &tracked->exec.attachment;
    return tracked;
}

static void take_exec(struct order_process *process, const struct exec_record *record) {
    struct tracked_exec *tracked =
        record->call.flags & EXEC_UPDATE ? exec_to_edit(process, record->exec) : add_exec(process, record);
    const struct exec_node *parent = record->child ? exec_node_of(tracked, record->child) : NULL;
    process->step.edits_unknown_node = !tracked || (record->child && !parent);
    if (process->step.edits_unknown_node)
        return;
    read_shape(process, tracked, record, parent ? (size_t)(parent - tracked->nodes.items) + 1 : 0);
    if (!record->child && record->count)
        tracked->exec.graph = graph_serial(process, ((const struct shape_item *)RECORD_ITEMS(record))->from);
    schedule_exec(tracked, &process->order->lanes);
    tracked->exec.nodes = tracked->nodes.items;
    tracked->exec.node_count = tracked->nodes.count;
    tracked->exec.schedule = tracked->schedule.items;
    tracked->exec.scheduled_count = tracked->schedule.count;
}

static void take_list(struct order_process *process, const struct list_record *record) {
    const struct node_copy_item *copies = RECORD_ITEMS(record);
    const uint64_t *ended = RECORD_ITEMS(record);
    for (uint32_t i = 0; i < record->count; i++) {
        if (record->head.type == RECORD_NODES_END)
            end_node(process, ended[i]);
        else
            bind(process, copies[i].copy, node_keep(node_of(process, copies[i].original)));
    }
}

static void take_enable(struct order_process *process, const struct node_enable_record *record) {
    struct exec_node *node = exec_node_of(exec_to_edit(process, record->exec), record->node);
    if (node)
        node->disabled = !(record->call.flags & NODE_ENABLED);
}

static void take_exec_end(struct order_process *process, const struct handle_record *record) {
    struct tracked_exec *tracked = TABLE_FIND(process->execs, record->handle);
    if (tracked && record->call.began >= tracked->created)
        end_exec(process, tracked);
}

void registry_take(struct order_process *process, const struct record *record) {
    if (record->type == RECORD_NODE)
        take_node(process, (const struct node_record *)record);
    else if (record->type == RECORD_NODE_COPIES || record->type == RECORD_NODES_END)
        take_list(process, (const struct list_record *)record);
    else if (record->type == RECORD_NODE_ENABLE)
        take_enable(process, (const struct node_enable_record *)record);
    else if (record->type == RECORD_EXEC)
        take_exec(process, (const struct exec_record *)record);
    else if (record->type == RECORD_EXEC_END)
        take_exec_end(process, (const struct handle_record *)record);
}

// All of the process's work is settled by now.
void registry_free(struct order_process *process) {
    HASH_EACH (tracked, process->execs)
        end_exec(process, tracked);
    free_retired(process, 0);
    TABLE_FREE(process->nodes, binding_free);
    TABLE_FREE(process->identities, free);
    ARRAY_FREE(process->retired);
    ARRAY_FREE(process->launch.overlapped);
}

static bool exec_is_consistent(const struct tracked_exec *tracked) {
    bool good = tracked->nodes.count == tracked->plans.count && tracked->exec.node_count == tracked->nodes.count &&
                clock_is_consistent(&tracked->finished);
    bool *placed = alloc_zeroed(tracked->nodes.count);
    uint32_t *last_on_lane = alloc_zeroed(tracked->lanes.count * sizeof *last_on_lane); // its number plus 1
    for (size_t i = 0; good && i < tracked->schedule.count; i++) {
        uint32_t number = tracked->schedule.items[i];
        const struct node_plan *plan = &tracked->plans.items[number];
        bool continues = !last_on_lane[plan->lane];
        ARRAY_EACH (edge, plan->edges_in) {
            good &= placed[edge->from];
            continues |= last_on_lane[plan->lane] == edge->from + 1;
        }
        good &= continues && !placed[number];
        placed[number] = true;
        last_on_lane[plan->lane] = number + 1;
    }
    free(placed);
    free(last_on_lane);
    return good;
}

bool registry_is_consistent(const struct order_process *process) {
    bool good = true;
    HASH_EACH (tracked, process->execs)
        good &= exec_is_consistent(tracked);
    return good;
}
