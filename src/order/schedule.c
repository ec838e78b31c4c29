#include "order/registry.h"

// Of the nodes that are ready, allocations go first and frees last. A use that is ordered with neither then meets
// live memory, and is judged by its clock and not by the luck of the schedule.
enum urgency { URGENT_ALLOC, URGENT_WORK, URGENT_FREE, URGENCIES };

struct progress {
    ARRAY(uint32_t) successors;
    size_t waiting_for;
    bool continued; // a successor has taken its lane
};

typedef struct {
    ARRAY(uint32_t) nodes;
    size_t taken;
} queue;

static enum urgency urgency_of(const struct exec_node *node) {
    const struct record *work = exec_node_first_work(node);
    if (!work)
        return URGENT_WORK;
    return work->type == RECORD_STREAM_ALLOC  ? URGENT_ALLOC
           : work->type == RECORD_STREAM_FREE ? URGENT_FREE
                                              : URGENT_WORK;
}

static bool take_ready(queue *ready, uint32_t *index) {
    for (queue *one = ready; one < ready + URGENCIES; one++) {
        if (one->taken < one->nodes.count) {
            *index = one->nodes.items[one->taken++];
            return true;
        }
    }
    return false;
}

static uint32_t choose_lane(const struct tracked_exec *exec, const struct node_plan *node, struct progress *progress,
                            uint32_t *used) {
    ARRAY_EACH (edge, node->edges_in) {
        if (!progress[edge->from].continued) {
            progress[edge->from].continued = true;
            return exec->plans.items[edge->from].lane;
        }
    }
    return (*used)++;
}

// Nodes on a cycle, which only a damaged trace can hold, are left out.
void schedule_exec(struct tracked_exec *exec, struct lanes *lanes) {
    struct progress *progress = alloc_zeroed(exec->nodes.count * sizeof *progress);
    queue ready[URGENCIES] = {0};
    for (uint32_t i = 0; i < exec->nodes.count; i++) {
        const struct node_plan *node = &exec->plans.items[i];
        progress[i].waiting_for = node->edges_in.count;
        ARRAY_EACH (edge, node->edges_in)
            ARRAY_PUSH(progress[edge->from].successors, i);
        if (!node->edges_in.count)
            ARRAY_PUSH(ready[urgency_of(&exec->nodes.items[i])].nodes, i);
    }
    exec->schedule.count = 0;
    uint32_t used = 0;
    for (uint32_t index; take_ready(ready, &index);) {
        ARRAY_PUSH(exec->schedule, index);
        exec->plans.items[index].lane = choose_lane(exec, &exec->plans.items[index], progress, &used);
        ARRAY_EACH (successor, progress[index].successors)
            if (--progress[*successor].waiting_for == 0)
                ARRAY_PUSH(ready[urgency_of(&exec->nodes.items[*successor])].nodes, *successor);
    }
    while (exec->lanes.count < used)
        ARRAY_PUSH(exec->lanes, lanes_acquire(lanes, &(struct clock){0}));
    for (size_t i = 0; i < exec->nodes.count; i++)
        ARRAY_FREE(progress[i].successors);
    for (size_t i = 0; i < URGENCIES; i++)
        ARRAY_FREE(ready[i].nodes);
    free(progress);
}
