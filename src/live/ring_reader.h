// One ring's records, of which the first can be looked at before it is taken.
// Invariant: taken <= read <= limit, all as positions in the ring's stream of bytes.
#pragma once

#include "protocol/ring.h"
#include "trace/splitter.h"

enum { RING_PORTION = 256 << 10 };

struct ring_reader {
    struct ring *ring;
    struct splitter splitter;
    const struct record *front; // NULL if no whole record has been read
    uint64_t taken, read, limit;
    uint64_t read_at; // when the latest portion was
};

// The clock of records.
uint64_t nanoseconds_now(void);

// Sets the limit to what has been written by now. Nothing past it is read.
void ring_reader_look(struct ring_reader *reader);
bool ring_reader_has_backlog(const struct ring_reader *reader);
// Only with a backlog and no front. Reads a portion, which frees its room in the ring, and returns its size.
size_t ring_reader_refill(struct ring_reader *reader);
// When the front's call ended, or 0 if it has none.
uint64_t ring_reader_time(const struct ring_reader *reader);
void ring_reader_advance(struct ring_reader *reader);
// Tells a process in lockstep that what was taken has been judged.
void ring_reader_acknowledge(const struct ring_reader *reader);
// For the BOUNDS_QUERY in front.
void ring_reader_answer(const struct ring_reader *reader, struct launch_bounds bounds);
