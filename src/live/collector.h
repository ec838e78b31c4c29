// Merges the rings of all traced processes into one stream. Calls come in the order in which they ended, except that
// a process's own order is never changed.
#pragma once

#include <sys/types.h>

#include "live/arrivals.h"
#include "live/enricher.h"

struct collector {
    struct arrivals arrivals;
    ARRAY(struct client) clients;
    uint32_t client_count, current; // ids count from 1
    bool refused;                   // some process could not open its ring
    size_t bytes_read, bytes_delivered;
    struct enricher *enricher;
    record_taker *take;
    void *self;
};

// Opens the control channel too. `take` gets one stream of records, in the form of a trace file.
// Returns false with errno set.
bool collector_open(struct collector *collector, bool every_stack, record_taker *take, void *self);
// Takes new processes, reads about a portion from each, and delivers the records whose turn has come.
// Returns how many bytes were read or delivered since it last returned.
size_t collector_read(struct collector *collector);
// Lets processes that wait for a verdict on delivered records go on.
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
