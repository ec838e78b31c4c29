#include "runtime/waiters.h"

#include "runtime/shim.h"

// Between a thread's start and its pool's code lie the C library and perhaps a sanitizer or std::thread.
enum { ROOT_FRAMES = 5 };

static struct worker_pool *_Atomic pools;

void waiters_add_pool(struct worker_pool *pool) {
    pool->next = pools;
    pools = pool;
}

// Frees the calling thread's place if an exception has left it behind. Returns whether the thread still waits.
static bool waits_for(struct worker_pool *pool, uintptr_t frame) {
    uint32_t self = streamsan_thread();
    for (struct waiter *waiter = pool->waiters; waiter < pool->waiters + pool->places_used; waiter++) {
        if (atomic_load_explicit(&waiter->thread, memory_order_relaxed) != self)
            continue;
        if (frame < waiter->frame)
            return true;
        waiters_end(waiter);
    }
    return false;
}

struct waiter *waiters_begin(struct worker_pool *pool, uintptr_t frame) {
    if (waits_for(pool, frame))
        return NULL;
    for (unsigned place = 0; place < WAITERS_PER_POOL; place++) {
        if (!atomic_compare_exchange_strong(&pool->waiters[place].thread, &(uint32_t){0}, streamsan_thread()))
            continue;
        for (unsigned used = pool->places_used; used <= place;)
            atomic_compare_exchange_weak(&pool->places_used, &used, place + 1);
        pool->waiters[place].frame = frame;
        return &pool->waiters[place];
    }
    return NULL;
}

void waiters_end(struct waiter *waiter) {
    atomic_store_explicit(&waiter->count, 0, memory_order_relaxed);
    atomic_store_explicit(&waiter->thread, 0, memory_order_release);
}

// With several, there is no telling whose work it is.
static const struct waiter *only_waiter(const struct worker_pool *pool) {
    const struct waiter *only = NULL;
    for (const struct waiter *waiter = pool->waiters; waiter < pool->waiters + pool->places_used; waiter++) {
        if (!atomic_load_explicit(&waiter->count, memory_order_acquire))
            continue;
        if (only)
            return NULL;
        only = waiter;
    }
    return only;
}

bool waiters_is_worker(const struct worker_pool *pool, void *const *native, size_t count) {
    for (size_t at = pool->at_root && count > ROOT_FRAMES ? count - ROOT_FRAMES : 0; at < count; at++)
        if ((uintptr_t)native[at] > pool->start && (uintptr_t)native[at] <= pool->end)
            return true;
    return false;
}

const struct waiter *waiters_find(void *const *native, size_t count, const struct worker_pool **found) {
    for (struct worker_pool *pool = pools; pool; pool = pool->next) {
        const struct waiter *waiter = waits_for(pool, (uintptr_t)__builtin_frame_address(0)) ? NULL : only_waiter(pool);
        if (waiter && waiters_is_worker(pool, native, count)) {
            *found = pool;
            return waiter;
        }
    }
    return NULL;
}
