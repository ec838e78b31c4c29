// Measured accesses arrive after their launch. This holds back a launch, and all that follows it, until they have
// come, then delivers them just ahead of it. So the analysis never judges an operation that it only half knows.
#pragma once

#include "trace/file.h"

// Beyond this, the oldest launch goes on without its accesses: its kernel may run for as long as the program does.
enum { LATE_BYTES_MAX = 256 << 20 };

struct late_queue {
    record_taker *take;
    void *self;
    struct held_record *held;    // oldest first
    struct held_record *waiting; // the launches among them that lack accesses, by thread and time
    size_t bytes;
};

void late_queue_add(struct late_queue *queue, const struct record *record);
// Delivers all that is held; launches that still lack their accesses go without.
void late_queue_flush(struct late_queue *queue);
