// What a wait covers: only work whose call had returned when it began. A blocking call says when it begins. A query is
// recorded only once it has succeeded, so the clocks are wound back over what other threads queued meanwhile.
#include "order/state.h"

struct blocked_thread {
    uint32_t thread;
    uint64_t began, work_count;
    struct clock awaited;
};

void revision_add(struct order *order, uint64_t object, const struct call *call, const struct clock *before) {
    struct revision *revision = &order->revisions[order->revision_count++ % REVISIONS];
    revision->object = object;
    revision->ended = call->ended;
    clock_assign(&revision->before, before);
}

// If the ring does not reach back far enough, the answer is too late, which can hide a race but not make one.
static const struct clock *as_of(const struct order_process *process, uint64_t time, uint64_t object,
                                 const struct clock *now) {
    const struct order *order = process->order;
    for (uint64_t back = 1; process->latest_ended > time && back <= REVISIONS && back <= order->revision_count;
         back++) {
        const struct revision *revision = &order->revisions[(order->revision_count - back) % REVISIONS];
        if (revision->ended <= time)
            break;
        if (revision->object == object)
            now = &revision->before;
    }
    return now;
}

static void add_stream(struct order_process *process, const struct stream *stream, uint64_t time, struct clock *clock) {
    lanes_join(&process->order->lanes, clock, as_of(process, time, stream->serial, &stream->clock));
}

// The legacy stream covers the blocking ones too.
static void add_stream_wait(struct order_process *process, const struct stream *stream, uint64_t time,
                            struct clock *clock) {
    struct context *context = stream->context;
    add_stream(process, stream, time, clock);
    if (stream != context->legacy)
        return;
    if (process->latest_ended <= time) {
        lanes_join(&process->order->lanes, clock, context_work(process->order, context, GROUP_BLOCKING));
        return;
    }
    lanes_join(&process->order->lanes, clock, &context->departed);
    HASH_EACH (other, process->streams)
        if (other->context == context && stream_is_blocking(other))
            add_stream(process, other, time, clock);
}

// Unlike a wait, a transfer is itself work in the stream, and follows all that such work does.
static struct clock before_transfer(struct order_process *process, const struct stream *stream, uint64_t time) {
    struct clock clock = clock_copy(&stream->context->gate);
    add_stream_wait(process, stream, time, &clock);
    if (stream_is_blocking(stream) && stream->context->legacy)
        add_stream(process, stream->context->legacy, time, &clock);
    return clock;
}

static struct clock awaited_as_of(struct order_process *process, const struct wait_record *wait, uint64_t time) {
    struct clock clock = {0};
    if (wait->scope == WAIT_STREAM) {
        add_stream_wait(process, stream_of(process, &wait->call, wait->handle), time, &clock);
    } else if (wait->scope == WAIT_EVENT) {
        const struct event *event = event_of(process, wait->handle);
        clock = clock_copy(as_of(process, time, event->serial, &event->clock));
    } else {
        contexts_add_work(process, wait->scope == WAIT_CONTEXT ? context_of(process, wait->handle) : NULL, &clock);
    }
    return clock;
}

struct clock order_awaited(struct order_process *process, const struct wait_record *wait) {
    return awaited_as_of(process, wait, UINT64_MAX);
}

static struct blocked_thread *blocked_thread(const struct order_process *process, uint32_t thread) {
    ARRAY_EACH (blocked, process->blocked)
        if (blocked->thread == thread)
            return blocked;
    return NULL;
}

// The caller takes over its clock.
static struct blocked_thread unblock(struct order_process *process, uint32_t thread) {
    struct blocked_thread *blocked = blocked_thread(process, thread), was = {0};
    if (blocked) {
        was = *blocked;
        ARRAY_SWAP_OUT(process->blocked, blocked - process->blocked.items);
    }
    return was;
}

static const struct clock *block(struct order_process *process, const struct call *call, struct clock awaited) {
    struct blocked_thread earlier = unblock(process, call->thread);
    clock_release(&earlier.awaited);
    ARRAY_PUSH(process->blocked, (struct blocked_thread){call->thread, call->began, process->work_count, awaited});
    return &process->blocked.items[process->blocked.count - 1].awaited;
}

void waits_begin(struct order_process *process, const struct wait_record *wait) {
    struct order_step *step = &process->step;
    const struct call *call = &wait->call;
    bool begins = wait->head.type == RECORD_WAIT_BEGIN;
    if (call->flags & WAIT_TEACHES_NOTHING) {
        if (begins && !(call->flags & WAIT_QUERY) && wait->scope == WAIT_STREAM)
            block(process, call, before_transfer(process, stream_of(process, call, wait->handle), UINT64_MAX));
        return;
    }
    if (begins) {
        step->clock = block(process, call, order_awaited(process, wait));
    } else if (call->flags & WAIT_QUERY) {
        process->awaited = awaited_as_of(process, wait, call->began);
        step->clock = &process->awaited;
    } else {
        return;
    }
    if (wait->scope == WAIT_EVENT)
        step->event = event_of(process, wait->handle);
    else if (wait->scope == WAIT_STREAM)
        step->stream = order_stream(process, call, wait->handle);
}

void waits_finish(struct order_process *process, const struct wait_record *wait) {
    const struct call *call = &wait->call;
    enum grade grade = call->flags & (WAIT_FAILED | WAIT_TEACHES_NOTHING) ? GRADE_NONE
                       : call->flags & WAIT_IN_PRACTICE                   ? GRADE_PRACTICAL
                                                                          : GRADE_GUARANTEED;
    if (!(call->flags & WAIT_QUERY))
        process->awaited = unblock(process, call->thread).awaited;
    thread_learns(process, &process->awaited, grade,
                  &(struct witness){*call, call->flags & WAIT_QUERY ? LEARNT_BY_POLL : LEARNT_BY_WAIT});
    clock_release(&process->awaited);
}

bool waits_end_transfer(struct order_process *process, const struct call *call, bool teaches) {
    struct blocked_thread blocked = unblock(process, call->thread);
    bool announced = blocked.thread && blocked.began == call->began;
    bool overtaken =
        teaches && (announced ? process->work_count != blocked.work_count : process->latest_ended > call->began);
    if (overtaken)
        process->awaited =
            announced ? clock_copy(&blocked.awaited) : before_transfer(process, process->stream, call->began);
    clock_release(&blocked.awaited);
    return overtaken;
}

void waits_free(struct order_process *process) {
    ARRAY_EACH (blocked, process->blocked)
        clock_release(&blocked->awaited);
    ARRAY_FREE(process->blocked);
}
