// Threads that have handed work to a pool and wait for it. A worker's own stack ends in the pool, so it goes on with
// that of the thread that waits.
//
// The waiting thread takes its own stack as it begins to wait: no thread ever reads another's frames.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WAITERS_PER_POOL = 16, WAITER_DEPTH = 192 };

struct waiter {
    const char *pool_name;
    _Atomic size_t count;
    void *addresses[WAITER_DEPTH];
};

// Where a pool says whose work a thread does. Returns what to go back to.
const struct waiter *waiters_serve(const struct waiter *waiter);
// For the thread that waits and also shares in the work, unless it serves another. It gets no frames, only the mark.
const struct waiter *waiters_serve_self(const struct waiter *empty);

// Where it does not, a worker is known by its stack, and serves whoever waits, if that is one thread.
struct worker_pool {
    const char *name;
    uintptr_t start, end; // the code that a worker's stack passes through
    bool at_root;         // among its outermost frames; other threads may call that code too
    struct worker_pool *_Atomic next;
    atomic_uint places_used;
    struct waiting_place {
        _Atomic uint32_t thread; // 0 if it is free
        unsigned depth;          // of the thread's waits
        struct waiter waiter;
    } places[WAITERS_PER_POOL];
};

// The pool must last for good.
void waiters_add_pool(struct worker_pool *pool);
// Returns an empty waiter, or NULL if the thread waits for this pool already or there is no place.
struct waiter *waiters_begin(struct worker_pool *pool);
// Ends the thread's innermost wait, whatever waiters_begin returned.
void waiters_end(void);

// Whom the calling thread, which has these native frames, works for; or NULL.
const struct waiter *waiters_find(void *const *native, size_t count);
