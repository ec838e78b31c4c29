#include "model/process.h"
#include "protocol/pollers.h"

const struct record *polls_take(struct process *process, const struct record *record, struct wait_record *inert) {
    const struct wait_record *poll = (const struct wait_record *)record;
    if (!(poll->call.flags & WAIT_QUERY) || !poll->call.stack)
        return record;
    int poller = process_stack(process, poll->call.stack, NULL)->poller;
    if (poller < 0)
        return record;
    struct clock found = order_awaited(process->order, poll);
    order_join(process->model->order,
               incidental_pollers[poller].passes_blocks ? &process->polls.by_pools : &process->polls.by_libraries,
               &found);
    clock_release(&found);
    *inert = *poll;
    inert->call.flags |= WAIT_TEACHES_NOTHING;
    return &inert->head;
}

static const struct stack *stack_of(struct process *process, const struct allocation *allocation) {
    return process_stack(process, allocation->call.stack, NULL);
}

// Where its block is not known, it may have.
static bool may_have_changed_hands(struct process *process, const struct conflict *conflict) {
    const struct access *use = &conflict->earlier.access;
    if (conflict->kind != CONFLICT_RACE)
        return true;
    return use->block ? use->block->death != NULL
                      : use->allocation->has_blocks || stack_of(process, use->allocation)->pool;
}

static bool is_librarys_own(struct process *process, const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation;
    return conflict->allocation->name ? process_stack(process, earlier->call.stack, earlier->kernel)->closed_callers
                                      : stack_of(process, conflict->allocation)->closed_caller;
}

bool polls_order(struct process *process, const struct conflict *conflict) {
    const struct timestamp *earlier = &conflict->earlier.operation->timestamp;
    if (conflict->kind == CONFLICT_STALE || conflict->kind == CONFLICT_OVERWRITTEN || !earlier->own.tick)
        return false;
    return (clock_covers(&process->polls.by_pools, earlier) && may_have_changed_hands(process, conflict)) ||
           (clock_covers(&process->polls.by_libraries, earlier) && is_librarys_own(process, conflict));
}

void polls_free(struct polls *polls) {
    clock_release(&polls->by_libraries);
    clock_release(&polls->by_pools);
}
