// A gap is a wait whose other side is not known yet: on an event that has no record, or on a flag in memory.
// A conflict behind one cannot be judged until the record or the write turns up, or plainly never will.
#pragma once

#include "model/history.h"

enum gap_kind {
    GAP_STREAM_WAIT, // on an unrecorded event
    GAP_HOST_WAIT,   // a query or synchronise of one
    GAP_VALUE,       // a stream waits for a value
    GAP_POLL,        // a kernel spins on memory
    GAP_FOREIGN,     // a stream waits for another process or API
};

struct gap {
    enum gap_kind kind;
    struct mark mark; // of the wait; for the host's, just a tick
    struct call call;
    struct stream_label stream;
    uint64_t event; // its serial
    struct allocation *flag_memory;
    struct region flag;
    uint64_t value;
    enum value_test test;

    bool resolved;
    bool certain;            // the write that ends the wait is known, not just one that might
    struct clock resolution; // what the wait would cover, or does
    struct call resolver;
    struct stream_label resolver_stream;
    bool closing; // nothing more will be learnt about it
    bool blamed;  // for the checks: a finding names it
};

enum { GAP_SLOTS = 64 };

struct gaps {
    struct gap slots[GAP_SLOTS];
    uint64_t live; // a bit for each slot
    uint64_t seen_lessons;
    bool overflowed; // a wait on memory was forgotten, so any conflict might be ordered by it
};

// From weakest to strongest claim on a conflict.
enum gap_verdict { GAP_UNRELATED, GAP_UNDECIDED, GAP_MAY_ORDER, GAP_IS_CAUSE, GAP_ORDERS };

struct process;
struct placement;

// `gap` has its kind, mark, call and what it waits for.
void gaps_open(struct process *process, struct gap gap, const struct placement *placement);
uint64_t gaps_followed(const struct process *process, const struct clock *clock);
void gaps_note_record(struct process *process, const struct event *event);
void gaps_note_event_end(struct process *process, uint64_t event);
void gaps_note_writes(struct process *process, const struct operation *writer, const access_list *accesses,
                      const struct clock *clock);
// Closes those that the host's knowledge has made moot.
void gaps_retire(struct process *process);
void gaps_close_all(struct process *process);

// `cause` receives the gap that the verdict rests on.
enum gap_verdict gaps_judge(struct process *process, const struct conflict *conflict, struct gap **cause);
