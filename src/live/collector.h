// The reading end of every traced process's ring.
#pragma once

#include <sys/types.h>

#include "live/arrivals.h"
#include "live/enricher.h"
#include "trace/splitter.h"

struct collector {
    struct arrivals arrivals;
    ARRAY(struct client) clients;
    uint32_t client_count, current; // ids count from 1
    bool refused;                   // some process could not open its ring
    struct enricher *enricher;
    record_taker *take;
    void *self;
};

// Opens the control channel too. `take` gets one stream of records, in the form of a trace file.
// Returns false with errno set.
bool collector_open(struct collector *collector, bool every_stack, record_taker *take, void *self);
// Takes new processes, and reads a portion from each. Returns how many bytes there were.
size_t collector_read(struct collector *collector);
// Lets processes that wait for a verdict go on.
void collector_acknowledge(struct collector *collector);
// Our pid for the running process that knows itself as `own`, or 0.
pid_t collector_pid_of(const struct collector *collector, pid_t own);
// Reads the last of the processes that have exited.
void collector_end_exited(struct collector *collector);
// Reads what is there and ends all processes with these END_ flags. Those that still run go on untraced.
void collector_end_all(struct collector *collector, uint32_t flags);
// Adds a record of the command's own, with one string.
void collector_add_text(struct collector *collector, enum record_type type, const char *text);
void collector_close(struct collector *collector);
