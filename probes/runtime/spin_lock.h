// For a lock that is held for a fraction of a microsecond, by any of many threads. A mutex would put them to sleep in
// a queue, and waking each costs ten times what the lock guards. A zeroed one is free.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "arch/machine.h"

// ThreadSanitizer sees our calls of memcpy in a program that it watches, and must be told of the lock around them.
__attribute__((weak)) void tsan_acquire(void *lock) __asm__("__tsan_acquire");
__attribute__((weak)) void tsan_release(void *lock) __asm__("__tsan_release");

struct spin_lock {
    atomic_bool held;
};

// The holder may have lost its processor, or be waiting for the command. These calls are no points of cancellation.
static inline void spin_back_off(unsigned tries) {
    enum { SPINS = 64, PAUSES_MAX = 16, YIELDS = 16, SLEEP_NANOSECONDS = 50000, SLEEP_DOUBLINGS = 5 };
    if (tries < SPINS) {
        for (unsigned pause = 0; pause <= tries && pause < PAUSES_MAX; pause++)
            machine_pause();
    } else if (tries < SPINS + YIELDS) {
        SYSTEM_CALL(sched_yield, 0);
    } else {
        unsigned doublings = (tries - SPINS - YIELDS) / YIELDS;
        struct timespec time = {0, SLEEP_NANOSECONDS << (doublings < SLEEP_DOUBLINGS ? doublings : SLEEP_DOUBLINGS)};
        SYSTEM_CALL(nanosleep, (uintptr_t)&time);
    }
}

static __attribute__((noinline, unused)) void spin_lock_wait(struct spin_lock *lock) {
    for (unsigned tries = 0; atomic_load_explicit(&lock->held, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
         tries++)
        spin_back_off(tries);
}

static inline void spin_lock(struct spin_lock *lock) {
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        spin_lock_wait(lock);
    if (tsan_acquire)
        tsan_acquire(lock);
}

static inline void spin_unlock(struct spin_lock *lock) {
    if (tsan_release)
        tsan_release(lock);
    atomic_store_explicit(&lock->held, false, memory_order_release);
}
