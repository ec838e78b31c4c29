// When a host function starts, the host has learnt all that it follows. A graph's node has one token for all its
// launches, whose starts come in the order queued.
#include "order/state.h"

// Invariant: it has clocks that are yet to be learnt, or starts that came early, and never both.
struct host_function_queue {
    uint64_t token;
    ARRAY(struct clock) clocks;
    size_t learnt;
    uint64_t early_starts; // a graph's launch is recorded when the call returns, and its node may have started by then
    struct call early_start;
    UT_hash_handle hh;
};

static struct host_function_queue *queue_of(struct order_process *process, uint64_t token) {
    struct host_function_queue *queue = TABLE_FIND(process->host_functions, token);
    if (!queue) {
        queue = NEW(struct host_function_queue);
        queue->token = token;
        TABLE_ADD(process->host_functions, token, queue);
    }
    return queue;
}

static void queue_free(struct host_function_queue *queue) {
    ARRAY_EACH (clock, queue->clocks)
        clock_release(clock);
    ARRAY_FREE(queue->clocks);
    free(queue);
}

static void tidy(struct order_process *process, struct host_function_queue *queue) {
    if (queue->learnt == queue->clocks.count && !queue->early_starts) {
        HASH_DEL(process->host_functions, queue);
        queue_free(queue);
    } else if (2 * queue->learnt > queue->clocks.count) {
        queue->clocks.count -= queue->learnt;
        memmove(queue->clocks.items, queue->clocks.items + queue->learnt, queue->clocks.count * sizeof(struct clock));
        queue->learnt = 0;
    }
}

static void learn(struct order_process *process, const struct clock *clock, const struct call *start) {
    order_learn(process->order, clock, GRADE_SETTLED, &(struct witness){*start, LEARNT_BY_HOST_FUNCTION});
}

void host_functions_queue(struct order_process *process, uint64_t token, const struct clock *clock) {
    struct host_function_queue *queue = queue_of(process, token);
    if (queue->early_starts) {
        queue->early_starts--;
        learn(process, clock, &queue->early_start);
    } else {
        ARRAY_PUSH(queue->clocks, clock_copy(clock));
    }
    tidy(process, queue);
}

void host_functions_start(struct order_process *process, const struct handle_record *record) {
    struct host_function_queue *queue = queue_of(process, record->handle);
    if (queue->learnt < queue->clocks.count) {
        learn(process, &queue->clocks.items[queue->learnt], &record->call);
        clock_release(&queue->clocks.items[queue->learnt++]);
    } else {
        queue->early_starts++;
        queue->early_start = record->call;
    }
    tidy(process, queue);
}

void host_functions_free(struct order_process *process) {
    TABLE_FREE(process->host_functions, queue_free);
}
