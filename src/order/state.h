// What the files of this folder share.
#pragma once

#include "base/table.h"
#include "order/lanes.h"
#include "order/order.h"
#include "order/transfers.h"

// Of a context's streams: all, and the blocking ones.
enum stream_group { GROUP_ALL, GROUP_BLOCKING, GROUPS };

// The clocks of many streams, joined only when somebody asks.
// Invariant: `clock` and the clocks of `changed` together hold all of the group's work.
struct group_clock {
    struct clock clock;
    ARRAY(struct stream *) changed;
};

struct context {
    uint64_t handle;
    struct context *alias_of;
    uint32_t device, number; // the second counts a process's contexts
    enum context_kind kind;
    struct stream *legacy;
    struct group_clock groups[GROUPS]; // the blocking streams' goes back only to the last legacy operation
    struct clock departed;             // of the blocking streams that are gone; it is never wound back
    struct clock gate;                 // what all its later work waits for
    uint64_t gate_version;
    UT_hash_handle hh;
};

// Invariant: its clock covers `last`; it is in a group's `changed` exactly when `listed` says so.
struct stream {
    struct stream_key {
        uint64_t handle, context, thread; // the last two are 0 where the handle says it all
    } key;
    struct stream_label label;
    struct context *context;
    uint64_t serial, created;
    struct epoch last;  // it has no lane until its first operation
    struct clock clock; // all that its next operation follows
    uint64_t seen_legacy, seen_gate;
    bool listed[GROUPS];
    UT_hash_handle hh;
};

struct tracked_event {
    struct event event;
    uint64_t handle, created;
    unsigned references;
    struct event *original; // another process's, which this handle means; or NULL
    UT_hash_handle hh;
};

// A stream's or an event's clock as it was before a call changed it.
struct revision {
    uint64_t object; // its serial
    uint64_t ended;
    struct clock before;
};

enum { REVISIONS = 1024 };

struct order {
    bool threads_apart;
    struct lanes lanes;
    uint64_t serials;
    struct revision revisions[REVISIONS]; // the latest, in a ring
    uint64_t revision_count;
    struct order_process *processes;
};

// The launch in hand.
struct launch {
    struct tracked_exec *exec;
    struct call call;
    struct clock start;
    struct clock *node_clock; // of the node in hand, or NULL
    bool walked;
    ARRAY(struct epoch) overlapped;
};

enum { RECENT_HANDLES = 16 };

struct order_process {
    struct order *order;
    unsigned number;
    struct context *contexts;
    struct stream *streams;
    struct stream *recent_streams[RECENT_HANDLES]; // created ones, by hash
    struct tracked_event *events, *recent_events[RECENT_HANDLES];
    uint32_t created_streams, default_streams;
    uint64_t adopted_streams;
    uint64_t work_count, latest_ended; // of all its work

    struct thread_knowledge *threads;
    ARRAY(struct blocked_thread) blocked;
    struct host_function_queue *host_functions;

    struct node_binding *nodes;
    struct graph_identity *identities;
    struct tracked_exec *execs;
    ARRAY(struct retired_exec) retired;
    uint64_t retired_version;

    // The record in hand.
    struct order_step step;
    struct stream *stream;
    struct epoch previous;
    struct clock awaited; // what its return teaches, if it is a query or a blocking transfer
    struct transfer_return taught;
    struct launch launch;
    struct attachment **attachment;

    struct order_process *prev, *next;
};

static inline bool stream_is_blocking(const struct stream *stream) {
    return stream->label.kind == STREAM_BLOCKING || stream->label.kind == STREAM_PER_THREAD;
}

// objects.c: the lives of contexts, streams and events. The first three adopt a handle that they have not seen.
struct context *context_of(struct order_process *process, uint64_t handle);
struct stream *stream_of(struct order_process *process, const struct call *call, uint64_t handle);
struct event *event_of(struct order_process *process, uint64_t handle);
struct stream *created_stream(const struct order_process *process, uint64_t handle);
// The event that the record will end, or NULL.
struct tracked_event *event_ended_by(const struct order_process *process, const struct handle_record *record);
// Whether the work of `part` counts as work of `whole`, as a green context's does for its primary one.
bool context_includes(const struct context *whole, const struct context *part);
const struct clock *context_work(const struct order *order, struct context *context, enum stream_group group);
// Adds the work of a context and its parts; of every context, if it is NULL.
void contexts_add_work(struct order_process *process, const struct context *context, struct clock *clock);
void objects_apply(struct order_process *process, const struct record *record);
void objects_free(struct order_process *process);
bool objects_are_consistent(const struct order_process *process);

// edges.c: what work follows.
void edges_begin_work(struct order_process *process, const struct record *record);
void edges_finish_transfer(struct order_process *process, const struct transfer_record *transfer);
// The step's event is recorded at the step's place, or the work in hand waits for it.
void edges_apply_event(struct order_process *process, const struct pair_record *work, const struct call *call);

// waits.c: what waits cover.
void revision_add(struct order *order, uint64_t object, const struct call *call, const struct clock *before);
void waits_begin(struct order_process *process, const struct wait_record *wait);
void waits_finish(struct order_process *process, const struct wait_record *wait);
// Ends the wait that the transfer's call announced. Returns whether its return `teaches` something, and yet another
// thread has queued work since it began. `awaited` is then all that the transfer would have followed at that time.
bool waits_end_transfer(struct order_process *process, const struct call *call, bool teaches);
void waits_free(struct order_process *process);

// threads.c: what each thread knows.
void thread_learns(struct order_process *process, const struct clock *clock, enum grade grade,
                   const struct witness *witness);
void threads_free(struct order_process *process);

// host_functions.c: the host learns what a host function follows when it starts.
void host_functions_queue(struct order_process *process, uint64_t token, const struct clock *clock);
void host_functions_start(struct order_process *process, const struct handle_record *record);
void host_functions_free(struct order_process *process);
