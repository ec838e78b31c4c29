#include "order/promises.h"

struct promise {
    struct promise_key {
        uint64_t kind, owner;
    } key;
    ARRAY(struct clock) clocks;
    size_t kept;
    uint64_t owed; // starts that came before their promise
    UT_hash_handle hh;
};

struct thread_knowledge {
    uint32_t thread;
    struct clock clock;
    UT_hash_handle hh;
};

// Who starts a thread is not seen, so a new one inherits from the first.
static struct clock *knowledge_of(struct order *order, uint32_t thread) {
    struct thread_knowledge *knowledge = TABLE_FIND(order->threads, thread);
    if (!knowledge) {
        knowledge = NEW(struct thread_knowledge);
        knowledge->thread = thread;
        if (order->threads)
            lanes_join(&order->lanes, &knowledge->clock, &order->threads->clock);
        TABLE_ADD(order->threads, thread, knowledge);
    }
    return &knowledge->clock;
}

const struct clock *order_thread_knows(struct order *order, uint32_t thread) {
    static const struct clock nothing;
    return order->threads_apart ? knowledge_of(order, thread) : &nothing;
}

void thread_learns(struct order *order, uint32_t thread, const struct clock *clock, enum grade grade) {
    if (order->threads_apart && grade != GRADE_NONE) {
        lanes_join(&order->lanes, knowledge_of(order, thread), clock);
        grade = GRADE_PRACTICAL;
    }
    lanes_learn(&order->lanes, clock, grade);
}

static struct promise *promise_of(struct order *order, enum promise_kind kind, uint64_t owner) {
    struct promise_key key = {kind, owner};
    struct promise *promise = TABLE_FIND(order->promises, key);
    if (!promise) {
        promise = NEW(struct promise);
        promise->key = key;
        TABLE_ADD(order->promises, key, promise);
    }
    return promise;
}

struct clock *promise_make(struct order *order, enum promise_kind kind, uint64_t owner) {
    struct promise *promise = promise_of(order, kind, owner);
    ARRAY_PUSH(promise->clocks, (struct clock){0});
    return &promise->clocks.items[promise->clocks.count - 1];
}

// A graph's launch is recorded when the call returns, and its host node may have started by then.
void promise_start_host_function(struct order *order, uint64_t token) {
    if (!promise_keep(order, PROMISE_HOST_FUNCTION, token, GRADE_GUARANTEED))
        promise_of(order, PROMISE_HOST_FUNCTION, token)->owed++;
}

void order_promise_host_function(struct order *order, uint64_t token, const struct clock *clock) {
    struct promise *promise = promise_of(order, PROMISE_HOST_FUNCTION, token);
    if (promise->owed) {
        promise->owed--;
        lanes_learn(&order->lanes, clock, GRADE_GUARANTEED);
    } else {
        lanes_join(&order->lanes, promise_make(order, PROMISE_HOST_FUNCTION, token), clock);
    }
}

static void promise_free(struct promise *promise) {
    ARRAY_EACH (clock, promise->clocks)
        clock_free(clock);
    ARRAY_FREE(promise->clocks);
    free(promise);
}

bool promise_keep(struct order *order, enum promise_kind kind, uint64_t owner, enum grade grade) {
    struct promise_key key = {kind, owner};
    struct promise *promise = TABLE_FIND(order->promises, key);
    if (!promise || !promise->clocks.count)
        return false;
    struct clock *clocks = promise->clocks.items;
    if (kind == PROMISE_WAIT)
        thread_learns(order, (uint32_t)owner, &clocks[promise->kept], grade);
    else
        lanes_learn(&order->lanes, &clocks[promise->kept], grade);
    clock_free(&clocks[promise->kept++]);
    if (promise->kept == promise->clocks.count) {
        HASH_DEL(order->promises, promise);
        promise_free(promise);
    } else if (2 * promise->kept > promise->clocks.count) {
        promise->clocks.count -= promise->kept;
        memmove(clocks, clocks + promise->kept, promise->clocks.count * sizeof *clocks);
        promise->kept = 0;
    }
    return true;
}

static void knowledge_free(struct thread_knowledge *knowledge) {
    clock_free(&knowledge->clock);
    free(knowledge);
}

void promises_free(struct order *order) {
    TABLE_FREE(order->threads, knowledge_free);
    TABLE_FREE(order->promises, promise_free);
}
