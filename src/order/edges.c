// The edges that lead to a piece of work: from its stream, the legacy stream, events and copies between devices.
#include "order/registry.h"

__attribute__((noinline)) static void list_in(struct stream *stream, enum stream_group group) {
    ARRAY_PUSH(stream->context->groups[group].changed, stream);
    stream->listed[group] = true;
}

static void note_change(struct stream *stream) {
    if (!stream->listed[GROUP_ALL])
        list_in(stream, GROUP_ALL);
    if (stream_is_blocking(stream) && !stream->listed[GROUP_BLOCKING])
        list_in(stream, GROUP_BLOCKING);
}

void order_follow(struct order_process *process, const struct clock *clock) {
    lanes_join(&process->order->lanes, &process->stream->clock, clock);
    note_change(process->stream);
    if (process->launch.node_clock)
        lanes_join(&process->order->lanes, process->launch.node_clock, clock);
}

// A legacy operation follows the earlier work of its context's blocking streams, and precedes their later work.
static void follow_implicit_edges(struct order *order, struct stream *stream) {
    struct context *context = stream->context;
    if (stream->seen_gate != context->gate_version) {
        lanes_join(&order->lanes, &stream->clock, &context->gate);
        stream->seen_gate = context->gate_version;
    }
    if (stream == context->legacy) {
        lanes_join(&order->lanes, &stream->clock, context_work(order, context, GROUP_BLOCKING));
        clock_release(&context->groups[GROUP_BLOCKING].clock);
    } else if (stream_is_blocking(stream) && context->legacy && stream->seen_legacy != context->legacy->last.tick) {
        lanes_join(&order->lanes, &stream->clock, &context->legacy->clock);
        stream->seen_legacy = context->legacy->last.tick;
    }
}

bool order_stream_would_follow(struct order_process *process, uint64_t handle, const struct timestamp *timestamp) {
    const struct stream *stream = created_stream(process, handle);
    const struct stream *legacy = stream_is_blocking(stream) ? stream->context->legacy : NULL;
    return clock_covers(&stream->clock, timestamp) || clock_covers(&stream->context->gate, timestamp) ||
           (legacy && clock_covers(&legacy->clock, timestamp));
}

static inline void append(struct order_process *process) {
    struct lanes *lanes = &process->order->lanes;
    struct stream *stream = process->stream;
    process->previous = stream->last;
    struct epoch epoch =
        lanes_advance(lanes, stream->last.tick ? stream->last.lane : lanes_acquire(lanes, &stream->clock));
    stream->last = epoch;
    process->step.timestamp = (struct timestamp){epoch, epoch};
    clock_advance(&stream->clock, epoch, lanes->known[GRADE_SETTLED]);
    note_change(stream);
}

static void gate_context(struct order_process *process, const struct context *context, const struct clock *clock) {
    HASH_EACH (part, process->contexts) {
        if (context_includes(context, part)) {
            lanes_join(&process->order->lanes, &part->gate, clock);
            part->gate_version++;
        }
    }
}

static void join_context(struct order_process *process, const struct context *context, bool placed) {
    if (placed)
        gate_context(process, context, &process->stream->clock);
    else
        contexts_add_work(process, context, &process->stream->clock);
}

// A plain copy between devices is a barrier for the contexts of both ends and the current one.
static void join_devices(struct order_process *process, const struct transfer_record *transfer, bool placed) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    const uint64_t handles[] = {transfer->call.context, operands[0].context, operands[1].context};
    uint32_t device = context_of(process, handles[0])->device;
    bool joins = process->taught.joins_devices;
    HASH_EACH (context, process->contexts) {
        if (process->taught.may_leave_device && !context->alias_of && context->device != device) {
            join_context(process, context, placed);
            joins = true;
        }
    }
    for (size_t i = 0; joins && i < COUNT_OF(handles); i++)
        join_context(process, context_of(process, handles[i] ? handles[i] : handles[0]), placed);
}

// A call is recorded when it returns, so it is placed after what other threads queued while it blocked. Its return
// must not vouch for that work, so it is then learnt through an epoch of its own, beside the stream.
static void note_overtaking(struct order_process *process, const struct transfer_record *transfer) {
    process->taught = transfer_return(transfer);
    bool teaches = process->taught.earlier != GRADE_NONE;
    if ((teaches || process->blocked.count) && waits_end_transfer(process, &transfer->call, teaches))
        process->step.clock_at_start = &process->awaited;
}

static void place_transfer(struct order_process *process, const struct transfer_record *transfer) {
    struct order_step *step = &process->step;
    if (process->taught.joins_devices || process->taught.may_leave_device)
        join_devices(process, transfer, false);
    if (!step->clock_at_start && process->taught.earlier > process->taught.itself)
        process->awaited = clock_copy(&process->stream->clock);
    append(process);
    if (step->clock_at_start && process->taught.itself != GRADE_NONE)
        step->timestamp.own = order_prolong(process->order, (struct epoch){0});
}

void edges_finish_transfer(struct order_process *process, const struct transfer_record *transfer) {
    const struct timestamp *timestamp = &process->step.timestamp;
    if (process->taught.earlier != GRADE_NONE) {
        struct witness witness = {transfer->call, LEARNT_BY_WAIT};
        bool beside = timestamp->own.tick != timestamp->outer.tick;
        thread_learns(process, &process->awaited, process->taught.earlier, &witness);
        thread_learns(process, beside ? &(struct clock){.tip = timestamp->own} : &process->stream->clock,
                      process->taught.itself, &witness);
        clock_release(&process->awaited);
        if (beside)
            lanes_release(&process->order->lanes, timestamp->own.lane);
    }
    if (process->taught.joins_devices || process->taught.may_leave_device)
        join_devices(process, transfer, true);
}

static inline void record_event(struct order_process *process, struct event *event, const struct call *call,
                                const struct clock *clock) {
    const struct order_step *step = &process->step;
    revision_add(process->order, event->serial, call, &event->clock);
    clock_assign(&event->clock, clock);
    event->recorded = true;
    event->call = *call;
    event->tick = step->timestamp.own.tick;
    event->stream = step->stream ? *step->stream : (struct stream_label){0};
}

// A wait takes the record that the event has now; later ones do not change it.
inline void edges_apply_event(struct order_process *process, const struct pair_record *work, const struct call *call) {
    struct event *event = event_of(process, work->object);
    process->step.event = event;
    if (work->head.type == RECORD_EVENT_WAIT)
        order_follow(process, &event->clock);
    else
        record_event(process, event, call, process->step.clock);
}

static void apply_context_event(struct order_process *process, const struct pair_record *record) {
    struct context *context = context_of(process, record->stream);
    struct event *event = event_of(process, record->object);
    process->step.event = event;
    if (record->head.type == RECORD_EVENT_WAIT) {
        gate_context(process, context, &event->clock);
        return;
    }
    struct clock work = {0};
    contexts_add_work(process, context, &work);
    record_event(process, event, &record->call, &work);
    clock_release(&work);
}

static void place_in_stream(struct order_process *process, const struct record *record) {
    const struct pair_record *pair = (const struct pair_record *)record;
    const struct call *call = record_call(record);
    struct order_step *step = &process->step;
    struct stream *stream = process->stream = stream_of(process, call, record_handle(record));
    step->stream = &stream->label;
    step->clock = &stream->clock;
    if (record->type == RECORD_TRANSFER)
        note_overtaking(process, (const struct transfer_record *)record);
    revision_add(process->order, stream->serial, call, &stream->clock);
    follow_implicit_edges(process->order, stream);
    if (process->order->threads_apart)
        order_follow(process, order_thread_clock(process, call->thread));
    if (record->type == RECORD_TRANSFER) {
        place_transfer(process, (const struct transfer_record *)record);
        return;
    }
    if (record->type == RECORD_EVENT_WAIT)
        edges_apply_event(process, pair, call);
    else if (record->type == RECORD_GRAPH_LAUNCH)
        replay_begin(process, pair);
    append(process);
    if (record->type == RECORD_EVENT_RECORD) {
        edges_apply_event(process, pair, call);
    } else if (record->type == RECORD_HOST_FUNCTION) {
        host_functions_queue(process, pair->object, &stream->clock);
    } else if (record->type == RECORD_LAUNCH && call->flags & LAUNCH_PROGRAMMATIC && process->previous.tick) {
        step->overlapped = &process->previous;
        step->overlapped_count = 1;
    }
}

void edges_begin_work(struct order_process *process, const struct record *record) {
    const struct call *call = record_call(record);
    if ((record->type == RECORD_EVENT_RECORD || record->type == RECORD_EVENT_WAIT) && call->flags & EVENT_WHOLE_CONTEXT)
        apply_context_event(process, (const struct pair_record *)record);
    else
        place_in_stream(process, record);
    process->work_count++;
    process->latest_ended = call->ended > process->latest_ended ? call->ended : process->latest_ended;
}
