// The kernel kills a thread that faults with SIGSEGV or SIGTRAP blocked. So the target never really blocks those two,
// and is told that it has.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t signal_bits; // as the kernel holds them

#define SIGNAL_BIT(number) ((signal_bits)1 << ((number)-1))
#define GUARD_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGTRAP))

// False without a command to report to, or when the user turned the guard off.
bool guard_is_wanted(void);

signal_bits masks_get(const sigset_t *set);
void masks_put(sigset_t *set, signal_bits bits);
// Returns the previous mask.
signal_bits masks_set_real(signal_bits mask);

// Unblocks the two signals, once, in case the thread got its mask by a route that has no hook.
void masks_adopt_thread(void);

// What a thread is told, beyond its real mask.
struct apparent_mask {
    signal_bits blocked;
    signal_bits handling; // its own handler for these is running, and has not changed the mask
};
struct apparent_mask *masks_apparent(void);
