// The command's half of --provoke: says which calls the probe is to delay.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct provocation {
    bool wanted;
    const char *id;     // of a finding, or NULL for random places
    const char *source; // the earlier run's JSON or trace, or NULL
    bool has_seed;
    uint64_t seed;
};

// Sets variables in our environment, for the program to inherit, and says at exit what was delayed.
// Call it once, with the control channel open. Returns NULL, or a message to free.
char *provoke_prepare(const struct provocation *provocation);
