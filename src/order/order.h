// Happens-before for one process, driven by its records. It needs no CUDA header, and the shim links it too.
// streamsan-hazards(7) lists the rules with their sources.
//
// Pass each record to order_begin, then to order_finish. In between, a work record has its place in its stream,
// and the host has not yet learnt what the call's return teaches: that is when to judge its accesses.
#pragma once

#include "base/table.h"
#include "order/lanes.h"
#include "trace/records.h"

enum stream_kind { STREAM_LEGACY, STREAM_PER_THREAD, STREAM_BLOCKING, STREAM_UNTIED };

// How reports tell streams apart.
struct stream_label {
    uint32_t number; // created streams count from 1; default streams have their own numbers above those
    uint16_t kind;   // enum stream_kind
    uint16_t device;
    uint32_t thread; // of a per-thread stream
    uint32_t stack;  // of the call that created it, or 0
};

struct context {
    uint64_t handle;
    struct context *alias_of;
    uint32_t device;
    enum context_kind kind;
    struct stream *legacy;
    struct clock all;      // its work, with all that this waits for
    struct clock blocking; // the same for its blocking streams, since the last legacy operation
    struct clock gate;     // what all its later work waits for
    uint64_t gate_version;
    UT_hash_handle hh;
};

struct stream {
    struct stream_key {
        uint64_t handle, context, thread; // the last two are 0 where the handle says it all
    } key;
    struct stream_label label;
    struct context *context;
    uint64_t created;   // when
    struct point last;  // it has no lane until its first operation
    struct clock clock; // all that its next operation follows
    uint64_t seen_legacy, seen_gate;
    bool used; // it has had a kernel, copy or the like; the model's to set
    UT_hash_handle hh;
};

struct event {
    uint64_t handle;
    uint64_t serial; // never reused, unlike the handle
    uint64_t created;
    bool recorded, foreign;
    struct clock snapshot;
    // The latest record.
    struct point point;
    struct stream_label stream;
    struct call call;
    UT_hash_handle hh;
};

struct order {
    bool threads_apart; // each thread knows only what it learnt itself; what others know counts as practical
    struct thread_knowledge *threads;
    struct lanes lanes;
    struct context *contexts;
    struct stream *streams;
    struct event *events;
    struct promise *promises; // snapshots that the host learns later
    uint32_t created_streams, default_streams;
    uint64_t event_serial;
    uint64_t adopted_streams; // used without having been seen created
    struct clock before;      // the stream's clock before the graph launch or pageable upload in hand
};

struct order_step {
    struct stream *stream;        // NULL unless the record is work in a stream
    struct point point, previous; // its own, and that of the operation before it in the stream
    struct event *event;          // that the record records, waits for or asks about
};

struct order_step order_begin(struct order *order, const struct record *record);
void order_finish(struct order *order, const struct record *record, const struct order_step *step);
void order_free(struct order *order); // a zeroed order is ready for use

// These adopt a handle that they have not seen. `call` says whose default stream a special handle means.
struct context *order_context(struct order *order, uint64_t handle);
struct stream *order_stream(struct order *order, const struct call *call, uint64_t handle);
struct event *order_event(struct order *order, uint64_t handle);

// What the thread knows beyond the shared host clock: nothing, unless threads are kept apart.
const struct clock *order_thread_knows(struct order *order, uint32_t thread);
// The stream's later work follows `clock`.
void order_stream_follows(struct order *order, struct stream *stream, const struct clock *clock);
// Whether the next operation in the stream would follow the point, host knowledge aside.
bool order_stream_would_follow(const struct stream *stream, struct point point);
// Adds to `clock` all that the host would learn if the wait ended now.
void order_wait_snapshot(struct order *order, const struct wait_record *wait, struct clock *clock);
// The host learns `clock` when the host function of this token next starts.
void order_promise_host_function(struct order *order, uint64_t token, const struct clock *clock);
