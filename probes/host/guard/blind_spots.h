// What the guard could not watch. Most is noticed under the channel's lock, so it is counted first and sent later.
#pragma once

enum blind_spot {
    BLIND_UNAVAILABLE,
    BLIND_DEBUGGER,
    BLIND_HANDLER_REPLACED,
    BLIND_SHARED_PAGES,
    BLIND_NO_KEYS,
    BLIND_REFUSED,
    BLIND_TOO_MANY,
    BLIND_SAMPLED,
    BLIND_BRIEF_USES,
    BLIND_STEP_BUDGET,
    BLIND_LOCK_WORD,
    BLIND_BATCH_SOURCE,
    BLIND_ALL_LENT,
    BLIND_NOT_PRELOADED,
    BLIND_LIMIT
};

void blind_spots_count(enum blind_spot spot);
// Not from the listener, nor under the guard's lock.
void blind_spots_send(void);
