#include "runtime/waiters.h"

#include "runtime/shim.h"

// Between a thread's start and its pool's code lie the C library and perhaps a sanitizer or std::thread.
enum { ROOT_FRAMES = 5 };

static struct worker_pool *_Atomic pools;
static atomic_uint places_taken; // of all pools
static SHIM_THREAD_LOCAL const struct waiter *served;
static SHIM_THREAD_LOCAL unsigned depth;

const struct waiter *waiters_serve(const struct waiter *waiter) {
    const struct waiter *before = served;
    served = waiter;
    return before;
}

const struct waiter *waiters_serve_self(const struct waiter *empty) {
    return waiters_serve(served ? served : empty);
}

void waiters_add_pool(struct worker_pool *pool) {
    pool->next = pools;
    pools = pool;
}

static struct waiting_place *own_place(struct worker_pool *pool) {
    for (struct waiting_place *place = pool->places; depth && place < pool->places + pool->places_used; place++)
        if (atomic_load_explicit(&place->thread, memory_order_relaxed) == streamsan_thread())
            return place;
    return NULL;
}

struct waiter *waiters_begin(struct worker_pool *pool) {
    bool waits_already = own_place(pool);
    depth++;
    for (unsigned index = 0; index < WAITERS_PER_POOL && !waits_already && streamsan_active(); index++) {
        struct waiting_place *place = &pool->places[index];
        if (!atomic_compare_exchange_strong(&place->thread, &(uint32_t){0}, streamsan_thread()))
            continue;
        for (unsigned used = pool->places_used; used <= index;)
            atomic_compare_exchange_weak(&pool->places_used, &used, index + 1);
        places_taken++;
        place->depth = depth;
        place->waiter.pool_name = pool->name;
        return &place->waiter;
    }
    return NULL;
}

void waiters_end(void) {
    for (struct worker_pool *pool = pools; pool && streamsan_active(); pool = pool->next) {
        struct waiting_place *place = own_place(pool);
        if (place && place->depth == depth) {
            atomic_store_explicit(&place->waiter.count, 0, memory_order_relaxed);
            atomic_store_explicit(&place->thread, 0, memory_order_release);
            places_taken--;
        }
    }
    depth--;
}

// With several, there is no telling whose work it is.
static const struct waiter *only_waiter(const struct worker_pool *pool) {
    const struct waiter *only = NULL;
    for (const struct waiting_place *place = pool->places; place < pool->places + pool->places_used; place++) {
        if (!atomic_load_explicit(&place->waiter.count, memory_order_acquire))
            continue;
        if (only)
            return NULL;
        only = &place->waiter;
    }
    return only;
}

static bool is_worker(const struct worker_pool *pool, void *const *native, size_t count) {
    for (size_t at = pool->at_root && count > ROOT_FRAMES ? count - ROOT_FRAMES : 0; at < count; at++)
        if ((uintptr_t)native[at] > pool->start && (uintptr_t)native[at] <= pool->end)
            return true;
    return false;
}

const struct waiter *waiters_find(void *const *native, size_t count) {
    if ((served && served->count) || !atomic_load_explicit(&places_taken, memory_order_relaxed))
        return served;
    for (struct worker_pool *pool = pools; pool; pool = pool->next) {
        const struct waiter *waiter = own_place(pool) ? NULL : only_waiter(pool);
        if (waiter && is_worker(pool, native, count))
            return waiter;
    }
    return served;
}
