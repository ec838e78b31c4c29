#include "host/guard/graphs.h"

#include "base/array.h"
#include "trace/schema.h"

struct attached_uses {
    struct attachment attachment;
    struct uses uses;
    uint64_t edits; // of an executable graph, when they were gathered
};

static void release(struct attachment *attachment) {
    ARRAY_FREE(((struct attached_uses *)attachment)->uses);
    free(attachment);
}

static void attach(struct order_process *process, struct uses uses) {
    order_attach(process, alloc_copy(&(struct attached_uses){{release}, .uses = uses}, sizeof(struct attached_uses)));
}

void graphs_attach(struct order_process *process, const struct order_step *step) {
    struct uses uses = {0};
    if (step->node) {
        NODE_WORK_EACH (work, step->node->record)
            uses_collect(&uses, work);
    }
    if (step->node ? uses.count : step->exec && !step->exec->attachment)
        attach(process, uses);
}

const struct uses *graphs_uses(const struct exec *exec) {
    struct attached_uses *all = (struct attached_uses *)exec->attachment;
    if (all->edits == exec->edits)
        return &all->uses;
    all->edits = exec->edits;
    all->uses.count = 0;
    for (size_t i = 0; i < exec->node_count; i++) {
        const struct exec_node *node = &exec->nodes[i];
        if (node->disabled || !node->work || !node->work->attachment)
            continue;
        ARRAY_EACH (use, ((const struct attached_uses *)node->work->attachment)->uses)
            uses_add(&all->uses, use);
    }
    return &all->uses;
}
