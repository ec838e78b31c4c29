// The lanes of one host, and how far along each the host knows the work to be complete.
#pragma once

#include "base/array.h"
#include "order/clock.h"
#include "order/knowledge.h"

// Invariant: on each lane, tick >= last >= known[POSSIBLE] >= ... >= known[SETTLED]; no lane is released twice.
struct lanes {
    uint64_t tick;
    uint64_t knowledge_version; // grows whenever the host learns something new
    uint32_t count, capacity;   // lane 0 is counted, and never used
    uint64_t *last;
    uint64_t *known[GRADE_LIMIT];
    struct witness (*witnesses)[GRADE_LIMIT]; // of the latest that was learnt at just that grade
    ARRAY(uint32_t) released;
    size_t next_released;
};

void lanes_init(struct lanes *lanes);
void lanes_free(struct lanes *lanes);
bool lanes_are_consistent(const struct lanes *lanes);

// A lane for work that follows `clock`. A released one will do if its work is complete, or in that clock.
uint32_t lanes_acquire(struct lanes *lanes, const struct clock *clock);
void lanes_release(struct lanes *lanes, uint32_t lane);
// Whether the work up to the epoch no longer matters. Once lanes pile up, an in-practice wait is taken at its word.
bool lanes_can_forget(struct lanes *lanes, struct epoch epoch);

void lanes_learn_epoch(struct lanes *lanes, struct epoch epoch, enum grade grade, const struct witness *witness);
void lanes_learn(struct lanes *lanes, const struct clock *clock, enum grade grade, const struct witness *witness);

static inline struct epoch lanes_advance(struct lanes *lanes, uint32_t lane) {
    return (struct epoch){lanes->last[lane] = ++lanes->tick, lane};
}

static inline enum grade lanes_known(const struct lanes *lanes, struct epoch epoch) {
    enum grade grade = GRADE_NONE;
    while (grade < GRADE_SETTLED && lanes->known[grade + 1][epoch.lane] >= epoch.tick)
        grade++;
    return grade;
}

static inline void lanes_join(const struct lanes *lanes, struct clock *clock, const struct clock *other) {
    clock_join(clock, other, lanes->known[GRADE_SETTLED]);
}
