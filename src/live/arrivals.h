// The rings that processes have handed over, on their way from the control channel's threads to the collector.
#pragma once

#include <pthread.h>

#include "base/array.h"
#include "protocol/ring.h"

struct arrival {
    struct ring *ring; // NULL if the process cannot be traced
    pid_t pid;
    bool has_no_room; // why not: its limits, or else a probe of another version
};

typedef ARRAY(struct arrival) arrival_list;

struct arrivals {
    int signal; // readable when some are waiting
    pthread_mutex_t lock;
    arrival_list waiting;
};

// The control channel must be open. Sets errno if it fails.
bool arrivals_open(struct arrivals *arrivals);
// In the order of their coming. The caller frees the list, and lets go of each ring.
arrival_list arrivals_take(struct arrivals *arrivals);
void arrivals_close(struct arrivals *arrivals);

// Unmaps it. A process that still runs goes on untraced.
void ring_let_go(struct ring *ring);
