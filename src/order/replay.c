// A graph's launch. Its nodes run in the graph's own partial order, on the executable's lanes, after all that the
// stream held before. The launch's epoch in the stream stands for all of them, so later work carries just that.
#include "order/registry.h"
#include "trace/schema.h"

// Launches of one executable follow each other, whatever their streams.
void replay_begin(struct order_process *process, const struct pair_record *record) {
    struct launch *launch = &process->launch;
    launch->exec = TABLE_FIND(process->execs, record->object);
    if (!launch->exec)
        return;
    order_follow(process, &launch->exec->finished);
    launch->exec->exec.launches++;
    launch->call = record->call;
    launch->start = clock_copy(&process->stream->clock);
    launch->walked = false;
    process->step.exec = &launch->exec->exec;
}

const struct clock *order_launch_start(const struct order_process *process) {
    return &process->launch.start;
}

void order_launch_follows(struct order_process *process, const struct clock *clock) {
    order_follow(process, clock);
    lanes_join(&process->order->lanes, &process->launch.start, clock);
}

// A programmatic edge lets the node start early only if no full edge leads to the same kernel.
static void gather_clock(struct order_process *process, struct node_plan *plan) {
    const struct lanes *lanes = &process->order->lanes;
    struct launch *launch = &process->launch;
    const struct node_plan *plans = launch->exec->plans.items;
    clock_release(&plan->clock);
    if (!plan->edges_in.count)
        plan->clock = clock_copy(&launch->start);
    ARRAY_EACH (edge, plan->edges_in)
        if (edge->kind != SHAPE_PROGRAMMATIC_EDGE)
            lanes_join(lanes, &plan->clock, &plans[edge->from].clock);
    launch->overlapped.count = 0;
    ARRAY_EACH (edge, plan->edges_in) {
        if (edge->kind == SHAPE_PROGRAMMATIC_EDGE && !clock_covers_epoch(&plan->clock, plans[edge->from].epoch)) {
            ARRAY_PUSH(launch->overlapped, plans[edge->from].epoch);
            lanes_join(lanes, &plan->clock, &plans[edge->from].clock);
        }
    }
}

const struct order_step *order_enter_node(struct order_process *process, uint32_t number) {
    struct lanes *lanes = &process->order->lanes;
    struct launch *launch = &process->launch;
    struct node_plan *plan = &launch->exec->plans.items[number];
    struct order_step *step = &process->step;
    launch->walked = true;
    gather_clock(process, plan);
    step->timestamp.own = plan->epoch = lanes_advance(lanes, launch->exec->lanes.items[plan->lane]);
    clock_advance(&plan->clock, plan->epoch, lanes->known[GRADE_SETTLED]);
    step->clock = launch->node_clock = &plan->clock;
    step->overlapped = launch->overlapped.items;
    step->overlapped_count = launch->overlapped.count;
    return step;
}

const struct order_step *order_leave_nodes(struct order_process *process) {
    struct order_step *step = &process->step;
    process->launch.node_clock = NULL;
    step->timestamp.own = step->timestamp.outer;
    step->clock = &process->stream->clock;
    step->overlapped_count = 0;
    step->event = NULL;
    return step;
}

static bool only_orders(const struct record *work) {
    return work->type == RECORD_EVENT_RECORD || work->type == RECORD_EVENT_WAIT || work->type == RECORD_HOST_FUNCTION;
}

void order_run_node_work(struct order_process *process, const struct record *work) {
    const struct pair_record *pair = (const struct pair_record *)work;
    process->step.event = NULL;
    if (work->type == RECORD_HOST_FUNCTION)
        host_functions_queue(process, pair->object, process->step.clock);
    else if (only_orders(work))
        edges_apply_event(process, pair, &process->launch.call);
}

static void list_ordering_work(struct tracked_exec *tracked) {
    tracked->ordering_edits = tracked->exec.edits;
    tracked->ordering_work.count = 0;
    ARRAY_EACH (number, tracked->schedule) {
        const struct exec_node *node = &tracked->nodes.items[*number];
        if (node->disabled || !node->work)
            continue;
        NODE_WORK_EACH (work, node->work->record)
            if (only_orders(work))
                ARRAY_PUSH(tracked->ordering_work, work);
    }
}

// In a launch that is one operation, hearing from any part of it is hearing from the whole.
void replay_finish(struct order_process *process) {
    struct launch *launch = &process->launch;
    struct tracked_exec *tracked = launch->exec;
    if (!tracked)
        return;
    order_leave_nodes(process);
    if (!launch->walked) {
        if (tracked->ordering_edits != tracked->exec.edits)
            list_ordering_work(tracked);
        ARRAY_EACH (work, tracked->ordering_work)
            order_run_node_work(process, *work);
    }
    clock_assign(&tracked->finished, &process->stream->clock);
    tracked->latest = process->stream->last;
    clock_release(&launch->start);
    launch->exec = NULL;
}
