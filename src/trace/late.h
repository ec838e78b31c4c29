// Measured accesses arrive after their launch. This holds back a launch, and all that follows it from any process,
// until they have come, then delivers them just ahead of it. So the analysis never judges an operation that it only
// half knows.
#pragma once

#include <stdbool.h>

#include "trace/file.h"

// Beyond this, the oldest launch goes on without its accesses: its kernel may run for as long as the program does.
enum { LATE_BYTES_MAX = 256 << 20 };

struct late_queue {
    record_taker *take;          // it is given the record's process
    struct held_record *held;    // oldest first
    struct held_record *waiting; // the launches among them that lack accesses, by process, thread and time
    size_t bytes;
};

void late_queue_hold(struct late_queue *queue, void *process, const struct record *record);

static inline bool record_awaits_accesses(const struct record *record) {
    return (record->type == RECORD_LAUNCH || record->type == RECORD_GRAPH_LAUNCH) &&
           record_call(record)->flags & LAUNCH_ACCESSES_FOLLOW;
}

static inline void late_queue_add(struct late_queue *queue, void *process, const struct record *record) {
    if (queue->held || record->type == RECORD_ACCESSES || record_awaits_accesses(record))
        late_queue_hold(queue, process, record);
    else
        queue->take(process, record);
}

// Delivers all that is held of one process; launches that still lack their accesses go without.
void late_queue_flush(struct late_queue *queue, void *process);
