// The edges between operations, and what waits teach the host.
#include "order/order.h"

#include "order/objects.h"
#include "order/promises.h"
#include "order/transfers.h"

static bool is_blocking(const struct stream *stream) {
    return stream->label.kind == STREAM_BLOCKING || stream->label.kind == STREAM_PER_THREAD;
}

void order_stream_follows(struct order *order, struct stream *stream, const struct clock *clock) {
    lanes_join(&order->lanes, &stream->clock, clock);
    lanes_join(&order->lanes, &stream->context->all, clock);
    if (is_blocking(stream))
        lanes_join(&order->lanes, &stream->context->blocking, clock);
}

// A legacy operation follows the earlier work of its context's blocking streams, and precedes their later work.
static void follow_implicit_edges(struct order *order, struct stream *stream) {
    struct context *context = stream->context;
    if (stream->seen_gate != context->gate_version) {
        order_stream_follows(order, stream, &context->gate);
        stream->seen_gate = context->gate_version;
    }
    if (stream == context->legacy && context->blocking.points.count) {
        lanes_join(&order->lanes, &stream->clock, &context->blocking);
        clock_clear(&context->blocking);
    } else if (is_blocking(stream) && context->legacy && stream->seen_legacy != context->legacy->last.tick) {
        lanes_join(&order->lanes, &stream->clock, &context->legacy->clock);
        stream->seen_legacy = context->legacy->last.tick;
    }
}

bool order_stream_would_follow(const struct stream *stream, struct point point) {
    const struct context *context = stream->context;
    return clock_covers(&stream->clock, point) || clock_covers(&context->gate, point) ||
           (stream == context->legacy && clock_covers(&context->blocking, point)) ||
           (is_blocking(stream) && context->legacy && clock_covers(&context->legacy->clock, point));
}

static struct point append(struct order *order, struct stream *stream) {
    if (!stream->last.tick)
        stream->last.lane = lanes_acquire_after(&order->lanes, &stream->clock);
    stream->last = lanes_advance(&order->lanes, stream->last.lane);
    clock_add(&stream->clock, stream->last);
    clock_add(&stream->context->all, stream->last);
    if (is_blocking(stream))
        clock_add(&stream->context->blocking, stream->last);
    return stream->last;
}

static void add_context_work(struct order *order, const struct context *context, struct clock *clock) {
    HASH_EACH (part, order->contexts)
        if (!context || context_includes(context, part))
            lanes_join(&order->lanes, clock, &part->all);
}

static void gate_context(struct order *order, const struct context *context, const struct clock *clock) {
    HASH_EACH (part, order->contexts) {
        if (context_includes(context, part)) {
            lanes_join(&order->lanes, &part->gate, clock);
            part->gate_version++;
        }
    }
}

// A plain copy between devices is a barrier for the contexts of both ends and the current one.
static void join_devices(struct order *order, const struct transfer_record *transfer, struct stream *stream,
                         bool placed) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    const uint64_t handles[] = {transfer->call.context, operands[0].context, operands[1].context};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        struct context *context = order_context(order, handles[i] ? handles[i] : handles[0]);
        if (placed) {
            gate_context(order, context, &stream->clock);
        } else {
            clock_clear(&order->before);
            add_context_work(order, context, &order->before);
            order_stream_follows(order, stream, &order->before);
        }
    }
}

static void stamp_event(struct event *event, const struct call *call, const struct order_step *step) {
    event->recorded = true;
    event->call = *call;
    event->point = step->point;
    event->stream = step->stream ? step->stream->label : (struct stream_label){0};
}

static void begin_context_event(struct order *order, const struct pair_record *record, struct order_step *step) {
    struct context *context = order_context(order, record->stream);
    if (record->head.type == RECORD_EVENT_WAIT) {
        gate_context(order, context, &step->event->snapshot);
        return;
    }
    clock_clear(&step->event->snapshot);
    add_context_work(order, context, &step->event->snapshot);
    stamp_event(step->event, &record->call, step);
}

static void begin_work(struct order *order, const struct record *record, struct order_step *step) {
    const struct pair_record *pair = (const struct pair_record *)record;
    const struct transfer_record *transfer = (const struct transfer_record *)record;
    if (record->type == RECORD_EVENT_RECORD || record->type == RECORD_EVENT_WAIT) {
        step->event = order_event(order, pair->object);
        if (pair->call.flags & EVENT_WHOLE_CONTEXT) {
            begin_context_event(order, pair, step);
            return;
        }
    }
    struct stream *stream = step->stream = order_stream(order, record_call(record), record_handle(record));
    follow_implicit_edges(order, stream);
    if (order->threads_apart)
        order_stream_follows(order, stream, order_thread_knows(order, record_call(record)->thread));
    struct transfer_return taught =
        record->type == RECORD_TRANSFER ? transfer_return(transfer) : (struct transfer_return){0};
    if (taught.joins_devices)
        join_devices(order, transfer, stream, false);
    // A wait takes the snapshot that the event has now; later records do not change it.
    if (record->type == RECORD_EVENT_WAIT)
        order_stream_follows(order, stream, &step->event->snapshot);
    if (taught.earlier > taught.itself || record->type == RECORD_GRAPH_LAUNCH)
        lanes_copy(&order->lanes, &order->before, &stream->clock);
    step->previous = stream->last;
    step->point = append(order, stream);

    if (record->type == RECORD_EVENT_RECORD) {
        lanes_copy(&order->lanes, &step->event->snapshot, &stream->clock);
        stamp_event(step->event, &pair->call, step);
    } else if (record->type == RECORD_HOST_FUNCTION) {
        order_promise_host_function(order, pair->object, &stream->clock);
    }
}

void order_wait_snapshot(struct order *order, const struct wait_record *wait, struct clock *clock) {
    if (wait->scope == WAIT_STREAM) {
        struct stream *stream = order_stream(order, &wait->call, wait->handle);
        lanes_join(&order->lanes, clock, &stream->clock);
        if (stream == stream->context->legacy)
            lanes_join(&order->lanes, clock, &stream->context->blocking);
    } else if (wait->scope == WAIT_EVENT) {
        lanes_join(&order->lanes, clock, &order_event(order, wait->handle)->snapshot);
    } else {
        add_context_work(order, wait->scope == WAIT_CONTEXT ? order_context(order, wait->handle) : NULL, clock);
    }
}

// A blocking wait covers only what was submitted before it began.
static void begin_wait(struct order *order, const struct wait_record *wait, struct order_step *step) {
    bool starts = wait->head.type == RECORD_WAIT_BEGIN || wait->call.flags & WAIT_QUERY;
    if (!starts || wait->call.flags & WAIT_TEACHES_NOTHING)
        return;
    if (wait->scope == WAIT_EVENT)
        step->event = order_event(order, wait->handle);
    order_wait_snapshot(order, wait, promise_make(order, PROMISE_WAIT, wait->call.thread));
}

struct order_step order_begin(struct order *order, const struct record *record) {
    struct order_step step = {0};
    if (record->type == RECORD_GRAPH_LAUNCH && record_call(record)->flags & GRAPH_LAUNCH_REFUSED)
        return step;
    if (record_is_work(record))
        begin_work(order, record, &step);
    else if (record->type == RECORD_WAIT_BEGIN || record->type == RECORD_WAIT_END)
        begin_wait(order, (const struct wait_record *)record, &step);
    return step;
}

static void finish_transfer(struct order *order, const struct transfer_record *transfer, struct stream *stream) {
    struct transfer_return taught = transfer_return(transfer);
    if (taught.earlier > taught.itself)
        thread_learns(order, transfer->call.thread, &order->before, taught.earlier);
    thread_learns(order, transfer->call.thread, &stream->clock, taught.itself);
    if (taught.joins_devices)
        join_devices(order, transfer, stream, true);
}

static void finish_wait(struct order *order, const struct call *call) {
    static const struct clock nothing;
    enum grade grade = call->flags & WAIT_FAILED        ? GRADE_NONE
                       : call->flags & WAIT_IN_PRACTICE ? GRADE_PRACTICAL
                                                        : GRADE_GUARANTEED;
    if (call->flags & WAIT_TEACHES_NOTHING || !promise_keep(order, PROMISE_WAIT, call->thread, grade))
        return;
    // Joining nothing drops what is now known, which keeps later snapshots of the context short.
    struct context *context = order_context(order, call->context);
    lanes_join(&order->lanes, &context->all, &nothing);
}

void order_finish(struct order *order, const struct record *record, const struct order_step *step) {
    if (record->type == RECORD_TRANSFER)
        finish_transfer(order, (const struct transfer_record *)record, step->stream);
    else if (record->type == RECORD_WAIT_END)
        finish_wait(order, record_call(record));
    else if (record->type == RECORD_HOST_FUNCTION_START)
        promise_start_host_function(order, record_handle(record));
    else
        objects_apply(order, record);
}
