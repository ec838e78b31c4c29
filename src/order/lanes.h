// The lanes of one process, and how far along each the host knows the work to be complete.
// There is one host for the whole process, since threads pass on what they learn in ways that no probe sees.
// Whatever the host knows precedes all later work, so clocks need not hold it.
#pragma once

#include "order/clock.h"

// Knowledge of one grade is also knowledge of the weaker ones.
enum grade {
    GRADE_NONE,
    GRADE_POSSIBLE,   // the work set a flag that the host may have polled
    GRADE_PRACTICAL,  // a call waited for it on today's drivers, with no promise
    GRADE_GUARANTEED, // CUDA's documentation promises it
    GRADE_LIMIT
};

struct lanes {
    uint64_t tick;
    uint64_t lessons; // grows whenever the host learns something new
    uint32_t count, capacity;
    uint64_t *last;
    uint64_t *known[GRADE_LIMIT];
    ARRAY(uint32_t) released;
    size_t next_released;
};

// A lane for work that follows `clock`. A released one will do if its work is complete, or in that clock.
uint32_t lanes_acquire_after(struct lanes *lanes, const struct clock *clock);
static inline uint32_t lanes_acquire(struct lanes *lanes) {
    return lanes_acquire_after(lanes, &(struct clock){0});
}
void lanes_release(struct lanes *lanes, uint32_t lane);
struct point lanes_advance(struct lanes *lanes, uint32_t lane);
void lanes_free(struct lanes *lanes);

void lanes_learn(struct lanes *lanes, const struct clock *clock, enum grade grade);
enum grade lanes_known(const struct lanes *lanes, struct point point);
bool lanes_all_known(const struct lanes *lanes, const struct clock *clock);

static inline void lanes_learn_point(struct lanes *lanes, struct point point) {
    lanes_learn(lanes, &(struct clock){{&point, 1, 1}}, GRADE_GUARANTEED);
}

static inline void lanes_join(const struct lanes *lanes, struct clock *clock, const struct clock *other) {
    clock_join(clock, other, lanes->known[GRADE_GUARANTEED]);
}

static inline void lanes_copy(const struct lanes *lanes, struct clock *clock, const struct clock *other) {
    clock_clear(clock);
    lanes_join(lanes, clock, other);
}
