#include "live/provoke/budget.h"

#include "protocol/provoke.h"

// With the default total of 5 s, delays fade from 200 ms to 5 ms, and random ones take up to 100 ms.
enum { FADING_SHARE = 25, RANDOM_SHARE = 50, SHORTEST_SHARE = 1000, STAGGER_STEPS = 4 };

static uint64_t wanted_delay(const struct budget *budget, uint32_t random) {
    uint64_t fading = (budget->total - budget->spent) / FADING_SHARE;
    if (budget->pattern == DELAYS_RANDOM)
        return random % (budget->total / RANDOM_SHARE + 1);
    if (budget->pattern == DELAYS_STAGGERED)
        return fading * (STAGGER_STEPS - budget->granted % STAGGER_STEPS) / STAGGER_STEPS;
    return fading;
}

uint32_t budget_grant(struct budget *budget, uint32_t random) {
    uint64_t delay = wanted_delay(budget, random), shortest = budget->total / SHORTEST_SHARE;
    delay = delay > shortest ? delay : shortest;
    if (budget->spent + delay > budget->total || budget->granted == PROVOKE_DELAYS_MAX) {
        budget->denied++;
        return 0;
    }
    budget->spent += delay;
    budget->granted++;
    return (uint32_t)delay;
}
