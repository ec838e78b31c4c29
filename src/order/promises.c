#include "order/promises.h"

struct promise {
    struct promise_key {
        uint64_t kind, owner;
    } key;
    ARRAY(struct clock) clocks;
    size_t kept;
    UT_hash_handle hh;
};

struct clock *promise_make(struct order *order, enum promise_kind kind, uint64_t owner) {
    struct promise_key key = {kind, owner};
    struct promise *promise = TABLE_FIND(order->promises, key);
    if (!promise) {
        promise = NEW(struct promise);
        promise->key = key;
        TABLE_ADD(order->promises, key, promise);
    }
    ARRAY_PUSH(promise->clocks, (struct clock){0});
    return &promise->clocks.items[promise->clocks.count - 1];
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
    if (!promise)
        return false;
    struct clock *clocks = promise->clocks.items;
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

void promises_free(struct order *order) {
    TABLE_FREE(order->promises, promise_free);
}
