// Happens-before for the processes of one host, driven by their records. It needs no CUDA header, and the page guard
// links it too. streamsan-hazards(7) lists the rules with their sources. Other folders include only this header,
// transfers.h and what they include, and change nothing that these hand out.
//
// Pass each record to order_begin, then to order_finish. In between, a work record has its place in its stream,
// and the host has not yet learnt what the call's return teaches: that is when to judge its accesses.
#pragma once

#include "order/clock.h"
#include "order/graphs.h"
#include "order/knowledge.h"

struct order;         // the lanes, and what the host knows
struct order_process; // what one process's handles stand for

enum stream_kind { STREAM_LEGACY, STREAM_PER_THREAD, STREAM_BLOCKING, STREAM_UNTIED };

enum { PROCESS_NUMBER_BITS = 10 };

// How reports tell a process's streams apart.
struct stream_label {
    uint32_t number; // created streams count from 1; default streams have their own numbers above those
    uint8_t kind;    // enum stream_kind
    uint8_t device;
    uint16_t module_copy; // its context's
    uint32_t thread : 22; // of a per-thread stream
    uint32_t process : PROCESS_NUMBER_BITS;
    uint32_t stack; // of the call that created it, or 0
};

static inline bool stream_is_same(struct stream_label a, struct stream_label b) {
    return a.number == b.number && a.process == b.process;
}

struct event {
    uint64_t serial; // never reused, unlike the handle
    bool recorded, foreign;
    // The latest record.
    struct clock clock;
    uint64_t tick;
    struct stream_label stream;
    struct call call;
};

// What the record in hand comes to. Its pointers hold until order_finish, and are NULL where they do not apply.
struct order_step {
    const struct stream_label *stream; // that the record queues work in, waits for or names
    const struct event *event;         // that it records, waits for, asks about or ends
    // Of work: all that it follows, and itself. Of a wait that begins, or a query: all that it waits for.
    const struct clock *clock;
    struct timestamp timestamp;
    const struct epoch *overlapped; // kernels that it may start before the end of, unless it waits for them
    size_t overlapped_count;
    // Of a blocking transfer that another thread's work overtook: all that it followed when its call began.
    const struct clock *clock_at_start;
    const struct exec *exec;       // that it makes, edits or launches
    const struct graph_node *node; // that it makes
    bool edits_unknown_node;
};

// With `threads_apart`, what a thread learns is settled for it alone.
struct order *order_create(bool threads_apart);
void order_free(struct order *order); // after its processes
bool order_is_consistent(const struct order *order);
// `number` goes in its streams' labels.
struct order_process *order_add_process(struct order *order, unsigned number);
// Its work counts as complete from here on.
void order_end_process(struct order_process *process);

const struct order_step *order_begin(struct order_process *process, const struct record *record);
void order_finish(struct order_process *process, const struct record *record);
// The work in hand, and all after it, also follows `clock`.
void order_follow(struct order_process *process, const struct clock *clock);
void order_join(const struct order *order, struct clock *clock, const struct clock *other);

// Between the two, a graph's launch may be walked: order_enter_node for each node of the schedule in turn, and
// order_run_node_work for each of its work records. A launch that is not walked counts as one operation.
// All that the first nodes follow.
const struct clock *order_launch_start(const struct order_process *process);
void order_launch_follows(struct order_process *process, const struct clock *clock);
const struct order_step *order_enter_node(struct order_process *process, uint32_t number);
// Work after this has the launch's own place.
const struct order_step *order_leave_nodes(struct order_process *process);
void order_run_node_work(struct order_process *process, const struct record *work);
// Gives the node or executable graph that the record in hand has made something to carry, until it ends.
void order_attach(struct order_process *process, struct attachment *attachment);
const struct exec *order_exec(const struct order_process *process, uint64_t handle); // or NULL

// What the host knows.
enum grade order_known(const struct order *order, const struct timestamp *timestamp);
enum grade order_known_of_all(const struct order *order, const struct clock *clock);
// Who learnt it at that grade, and how; the latest, if several did. NULL if the grade is GRADE_NONE.
const struct witness *order_witness(const struct order *order, const struct timestamp *timestamp);
uint64_t order_knowledge_version(const struct order *order);
// What the thread knows with a guarantee, beyond all that is settled: nothing, unless threads are kept apart.
const struct clock *order_thread_clock(struct order_process *process, uint32_t thread);
// Whether the thread knows of its end, if only in practice. It does whenever any does, unless they are kept apart.
bool order_thread_knows(struct order_process *process, uint32_t thread, const struct timestamp *timestamp);
// The whole host learns of the clock's work.
void order_learn(struct order *order, const struct clock *clock, enum grade grade, const struct witness *witness);
// All that the wait would cover if it began now. The caller releases it.
struct clock order_awaited(struct order_process *process, const struct wait_record *wait);

// Time on the host. A tick tells what was submitted before something from what came after.
uint64_t order_tick(struct order *order);
// An activity of the host's that lasts, such as an MPI request. `previous` is its last epoch, or zeroed.
struct epoch order_prolong(struct order *order, struct epoch previous);
void order_conclude(struct order *order, struct epoch last, const struct call *call);
size_t order_lane_count(const struct order *order);

// An event that is kept outlives its handle, and its process.
struct event *order_keep_event(struct order_process *process, uint64_t handle);
void order_release_event(struct event *kept);
// From now on the handle means that event, and all who record it are taken to be traced.
void order_share_event(struct order_process *process, uint64_t handle, struct event *kept);

// These two adopt a handle that they have not seen. `call` says whose default stream a special handle means.
const struct stream_label *order_stream(struct order_process *process, const struct call *call, uint64_t handle);
// Each context has its own copy of a module's variables, but a green one uses its device's primary one's.
uint32_t order_module_copy(struct order_process *process, uint64_t context);
bool order_same_context(struct order_process *process, uint64_t one, uint64_t other);
// These two are for created streams; the first gives NULL for an unknown one.
const struct stream_label *order_created_stream(const struct order_process *process, uint64_t handle);
// Whether its next operation would follow that one, host knowledge aside.
bool order_stream_would_follow(struct order_process *process, uint64_t handle, const struct timestamp *timestamp);
uint64_t order_adopted_streams(const struct order_process *process); // used without having been seen created
