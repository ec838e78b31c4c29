// What the guard could not watch. Most is noticed under the channel's lock, so it is counted first and sent later.
#pragma once

enum gap {
    GAP_UNAVAILABLE,
    GAP_DEBUGGER,
    GAP_HANDLER_REPLACED,
    GAP_SHARED_PAGES,
    GAP_NO_KEYS,
    GAP_REFUSED,
    GAP_TOO_MANY,
    GAP_SAMPLED,
    GAP_STEP_BUDGET,
    GAP_LOCK_WORD,
    GAP_BATCH_SOURCE,
    GAP_LIMIT
};

void gaps_count(enum gap gap);
// Not from the listener, nor under the guard's lock.
void gaps_send(void);
