#include "model/graphs.h"

#include "model/work.h"
#include "trace/schema.h"

static void release_uses(struct attachment *attachment) {
    struct node_uses *node = (struct node_uses *)attachment;
    ARRAY_EACH (use, node->uses)
        operation_access_release(use);
    ARRAY_FREE(node->uses);
    free(node);
}

// Graph memory is left out: it is born again at each launch, and judged by its address then.
static void remember_use(struct node_uses *node, struct operation *operation, const struct access *access) {
    const struct allocation *allocation = access->allocation;
    struct operation_access added = {operation, *access};
    if (access->loaded || allocation->death || allocation->kind == MEMORY_GRAPH || allocation->kind == MEMORY_UNSEEN)
        return;
    ARRAY_EACH (use, node->uses) {
        if (access_owner(&use->access) != access_owner(access) || use->access.allocation != allocation)
            continue;
        if (use->access.certainty < access->certainty)
            use->access = *access;
        return;
    }
    operation_access_keep(&added);
    ARRAY_PUSH(node->uses, added);
}

static void note_pool(struct process *process, struct node_uses *node, const struct access *access) {
    process->pools.used_by_graphs |= access->block != NULL;
    if (!node->unseen_pool && !access->allocation->has_blocks && access->allocation->call.stack)
        node->unseen_pool = process_stack(process, access->allocation->call.stack, NULL)->pool;
}

static void attach_uses(struct process *process, const struct node_record *record) {
    struct node_uses *node = NEW(struct node_uses);
    uint32_t module_copy = order_module_copy(process->order, record->call.context);
    node->attachment.release = release_uses;
    order_attach(process->order, &node->attachment);
    NODE_WORK_EACH (work, record) {
        struct launch_knowledge knowledge;
        struct operation *operation = work_describe(process, work, module_copy, &knowledge);
        if (!operation)
            continue;
        ARRAY_EACH (access, process->accesses) {
            remember_use(node, operation, access);
            note_pool(process, node, access);
        }
        if (record->capture)
            process->observer->captured(process->observer, record->capture, operation, &process->accesses);
        operation_release(operation);
    }
}

static void release_launches(struct attachment *attachment) {
    struct exec_launches *launches = (struct exec_launches *)attachment;
    if (launches->device_launchable)
        --*launches->device_launchable;
    clock_release(&launches->launcher_clock);
    free(launches);
}

static void attach_launches(struct process *process, const struct exec *exec) {
    struct exec_launches *launches = NEW(struct exec_launches);
    launches->attachment.release = release_launches;
    if (exec->flags & EXEC_DEVICE_LAUNCH)
        ++*(launches->device_launchable = &process->device_launchable_graphs);
    order_attach(process->order, &launches->attachment);
}

static void check_edit(struct process *process, const struct exec *exec, const struct call *call) {
    const struct noted_launch *launcher = &launches_of(exec)->launcher;
    if (launcher->by.call.name && process_known(process, &launcher->timestamp) < GRADE_PRACTICAL)
        process_report_hazard(process,
                              (struct graph_hazard){HAZARD_UPDATE_BESIDE_LAUNCHER, launcher->by, .later.call = *call});
}

void graphs_take(struct process *process, const struct record *record, const struct order_step *step) {
    if (step->exec && !step->exec->attachment)
        attach_launches(process, step->exec);
    else if (step->exec)
        check_edit(process, step->exec, record_call(record));
    if (step->node)
        attach_uses(process, step->node->record);
    if (step->edits_unknown_node)
        process_blind_spot(process, BLIND_SPOT_UNKNOWN_NODE_EDITED);
}
