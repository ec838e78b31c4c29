// What incidental polls have found complete. The host does not know it, and only some conflicts yield to it.
#pragma once

#include "model/model.h"

struct polls {
    struct clock by_libraries, by_pools;
};

// Returns the record as the order should take it: itself, or `inert` made into a poll that teaches nothing.
const struct record *polls_take(struct process *process, const struct record *record, struct wait_record *inert);
bool polls_order(struct process *process, const struct conflict *conflict);
void polls_free(struct polls *polls);
