// For a lock that is held for a fraction of a microsecond, by any of many threads. A mutex would put them to sleep in
// a queue, and waking each costs ten times what the lock guards. A zeroed one is free.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct spin_lock {
    atomic_bool held;
};

void spin_lock_wait(struct spin_lock *lock);

static inline void spin_lock(struct spin_lock *lock) {
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        spin_lock_wait(lock);
}

static inline void spin_unlock(struct spin_lock *lock) {
    atomic_store_explicit(&lock->held, false, memory_order_release);
}
