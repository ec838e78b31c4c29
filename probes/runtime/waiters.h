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
    _Atomic uint32_t thread; // 0 if the place is free
    uintptr_t frame;         // of the call that waits: if the thread is found above it, an exception has ended the wait
    _Atomic size_t count;
    void *addresses[WAITER_DEPTH];
};

struct worker_pool {
    const char *name;
    uintptr_t start, end; // the code that a worker's stack passes through
    bool at_root;         // among its outermost frames; other threads may call that code too
    atomic_uint places_used;
    struct waiter waiters[WAITERS_PER_POOL];
    struct worker_pool *_Atomic next;
};

// The pool must last for good.
void waiters_add_pool(struct worker_pool *pool);
// Returns an empty place, or NULL if the thread waits for this pool already or there is none.
struct waiter *waiters_begin(struct worker_pool *pool, uintptr_t frame);
void waiters_end(struct waiter *waiter);
// Whether a thread with these native frames is one of the pool's.
bool waiters_is_worker(const struct worker_pool *pool, void *const *native, size_t count);
// The pool that such a thread works for, and the one thread that waits for it; or NULL.
const struct waiter *waiters_find(void *const *native, size_t count, const struct worker_pool **pool);
