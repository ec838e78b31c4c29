// The model of one traced process. It takes records, keeps order, memory and history up to date, and tells an
// observer what it meets. Judging and wording are the observer's.
#pragma once

#include "model/gaps.h"
#include "model/graphs.h"
#include "model/host.h"
#include "model/measured.h"
#include "symbols/stack.h"

struct observer {
    // Every record, after the model has taken it and before the host learns what its return teaches.
    void (*record)(struct observer *self, const struct record *record, const struct order_step *step);
    void (*operation)(struct observer *self, struct operation *operation, const access_list *accesses);
    // Work that went into a capture, and did not run.
    void (*captured)(struct observer *self, uint64_t capture, struct operation *operation, const access_list *accesses);
    void (*conflict)(struct observer *self, const struct conflict *conflict);
    void (*gap_changed)(struct observer *self, struct gap *gap);
    void (*graph_hazard)(struct observer *self, const struct graph_hazard *hazard);
};

// Gives the FRAMES record of a stack that the trace has not symbolised, or NULL. The caller frees it.
struct frame_source {
    struct record *(*resolve)(void *self, uint32_t process, uint32_t stack);
    void *self;
};

struct process {
    uint32_t id;
    struct observer *observer;
    struct coverage *coverage;
    struct frame_source frame_source;
    struct definition *names, *stacks;

    struct order order;
    struct memory memory;
    struct history history;
    struct kernels kernels;
    struct gaps gaps;
    struct graphs graphs;
    struct host host;
    struct company company;

    access_list accesses;         // of the operation in hand
    struct measurements measured; // of the next launch
};

void process_init(struct process *process, uint32_t id, struct observer *observer, struct coverage *coverage,
                  struct frame_source frame_source);
void process_take(struct process *process, const struct record *record);
// No more records will come: settles what was left open.
void process_end(struct process *process);
void process_free(struct process *process);

const char *process_call_name(const struct process *process, const struct call *call);
// Never NULL. `kernel` is the one that the call launches, or NULL.
struct stack *process_stack(struct process *process, const struct call *call, const struct kernel *kernel);
void process_blind_spot(struct process *process, const char *what);

// Where a piece of work runs: in a stream, or as a node of a graph that was launched into one.
struct placement {
    struct stream *stream;
    struct mark mark;
    struct clock *clock; // all that it follows, and itself
    const struct point *overlapped;
    size_t overlapped_count;
    struct graph_run run;
    bool uncertain; // the device decides whether it runs
};

// The work, and all after it, follows `clock`.
void placement_follows(struct process *process, const struct placement *placement, const struct clock *clock);
