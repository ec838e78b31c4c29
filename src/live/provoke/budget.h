// How long each delay is. All delays of a run together stay within one total.
#pragma once

#include <stdint.h>

enum delay_pattern {
    DELAYS_FADING,    // long at first, so that a place in a loop gets both long delays and many
    DELAYS_STAGGERED, // for a place that races with itself, where equal delays would change nothing
    DELAYS_RANDOM,
};

struct budget { // times are in microseconds
    enum delay_pattern pattern;
    uint64_t total, spent;
    unsigned granted, denied;
};

// Returns 0 once the budget is spent.
uint32_t budget_grant(struct budget *budget, uint32_t random);
