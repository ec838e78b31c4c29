#include "runtime/spin_lock.h"

#include <time.h>

#include "arch/machine.h"

enum { SPINS = 64, PAUSES_MAX = 16, YIELDS = 16, SLEEP_NANOSECONDS = 50000, SLEEP_DOUBLINGS = 5 };

// The holder may have lost its processor, or be waiting for the command. These calls are no points of cancellation.
static void back_off(unsigned tries) {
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

void spin_lock_wait(struct spin_lock *lock) {
    for (unsigned tries = 0; atomic_load_explicit(&lock->held, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
         tries++)
        back_off(tries);
}
