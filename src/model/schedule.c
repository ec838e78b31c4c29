#include "model/schedule.h"

// Of the nodes that are ready, allocations go first and frees last. A use that is ordered with neither then meets
// live memory, and is judged by its clock and not by the luck of the schedule.
enum urgency { URGENT_ALLOC, URGENT_WORK, URGENT_FREE, URGENCIES };

struct planned {
    ARRAY(uint32_t) successors;
    size_t waiting_for;
    bool continued; // a successor has taken its lane
};

typedef struct {
    ARRAY(uint32_t) nodes;
    size_t taken;
} queue;

static enum urgency urgency_of(const struct exec_node *node) {
    if (!node->node || !node->node->record->count)
        return URGENT_WORK;
    const struct record *work = RECORD_ITEMS(node->node->record);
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

static uint32_t choose_lane(const struct exec *exec, const struct exec_node *node, struct planned *plan,
                            uint32_t *used) {
    ARRAY_EACH (edge, node->edges_in) {
        if (!plan[edge->from].continued) {
            plan[edge->from].continued = true;
            return exec->nodes.items[edge->from].lane;
        }
    }
    return (*used)++;
}

// Nodes on a cycle, which only a damaged trace can hold, are left out.
void schedule_exec(struct exec *exec, struct lanes *lanes) {
    struct planned *plan = alloc_zeroed(exec->nodes.count * sizeof *plan);
    queue ready[URGENCIES] = {0};
    for (uint32_t i = 0; i < exec->nodes.count; i++) {
        const struct exec_node *node = &exec->nodes.items[i];
        plan[i].waiting_for = node->edges_in.count;
        ARRAY_EACH (edge, node->edges_in)
            ARRAY_PUSH(plan[edge->from].successors, i);
        if (!node->edges_in.count)
            ARRAY_PUSH(ready[urgency_of(node)].nodes, i);
    }
    exec->schedule.count = 0;
    uint32_t used = 0;
    for (uint32_t index; take_ready(ready, &index);) {
        ARRAY_PUSH(exec->schedule, index);
        exec->nodes.items[index].lane = choose_lane(exec, &exec->nodes.items[index], plan, &used);
        ARRAY_EACH (successor, plan[index].successors)
            if (--plan[*successor].waiting_for == 0)
                ARRAY_PUSH(ready[urgency_of(&exec->nodes.items[*successor])].nodes, *successor);
    }
    while (exec->lanes.count < used)
        ARRAY_PUSH(exec->lanes, lanes_acquire(lanes));
    for (size_t i = 0; i < exec->nodes.count; i++)
        ARRAY_FREE(plan[i].successors);
    for (size_t i = 0; i < URGENCIES; i++)
        ARRAY_FREE(ready[i].nodes);
    free(plan);
}
