#include "order/objects.h"

#include "order/promises.h"

enum { FIRST_DEFAULT_STREAM = 1 << 30 };

struct context *order_context(struct order *order, uint64_t handle) {
    struct context *context = TABLE_FIND(order->contexts, handle);
    if (!context) {
        context = NEW(struct context);
        context->handle = handle;
        TABLE_ADD(order->contexts, handle, context);
    }
    return context->alias_of ? context->alias_of : context;
}

bool context_includes(const struct context *whole, const struct context *part) {
    return whole == part ||
           (whole->kind == CONTEXT_PRIMARY && part->kind == CONTEXT_GREEN && part->device == whole->device);
}

static struct stream *add_stream(struct order *order, struct stream_key key, struct context *context,
                                 enum stream_kind kind) {
    struct stream *stream = NEW(struct stream);
    stream->key = key;
    stream->context = context;
    stream->label = (struct stream_label){
        .number = kind >= STREAM_BLOCKING ? ++order->created_streams : FIRST_DEFAULT_STREAM + order->default_streams++,
        .kind = kind,
        .device = (uint16_t)context->device,
        .thread = (uint32_t)key.thread,
    };
    if (kind == STREAM_LEGACY)
        context->legacy = stream;
    TABLE_ADD(order->streams, key, stream);
    return stream;
}

static void stream_free(struct stream *stream) {
    clock_free(&stream->clock);
    free(stream);
}

// Its pending work lives on in its context's clocks.
static void end_stream(struct order *order, struct stream *stream) {
    if (stream->context->legacy == stream)
        stream->context->legacy = NULL;
    if (stream->last.tick)
        lanes_release(&order->lanes, stream->last.lane);
    HASH_DEL(order->streams, stream);
    stream_free(stream);
}

struct stream *order_stream(struct order *order, const struct call *call, uint64_t handle) {
    struct stream_key key = {.handle = handle};
    if (handle <= STREAM_HANDLE_PER_THREAD)
        key.context = order_context(order, call->context)->handle;
    if (handle == STREAM_HANDLE_PER_THREAD)
        key.thread = call->thread;
    else if (handle < STREAM_HANDLE_PER_THREAD)
        key.handle = STREAM_HANDLE_LEGACY;
    struct stream *stream = TABLE_FIND(order->streams, key);
    if (stream)
        return stream;
    // An unknown stream is taken to be blocking: that orders the most, so it cannot cause a false error.
    enum stream_kind kind = key.handle == STREAM_HANDLE_LEGACY       ? STREAM_LEGACY
                            : key.handle == STREAM_HANDLE_PER_THREAD ? STREAM_PER_THREAD
                                                                     : STREAM_BLOCKING;
    order->adopted_streams += kind == STREAM_BLOCKING;
    return add_stream(order, key, order_context(order, call->context), kind);
}

static void event_free(struct event *event) {
    clock_free(&event->snapshot);
    free(event);
}

static struct event *add_event(struct order *order, uint64_t handle) {
    struct event *event = NEW(struct event);
    event->handle = handle;
    event->serial = ++order->event_serial;
    TABLE_ADD(order->events, handle, event);
    return event;
}

struct event *order_event(struct order *order, uint64_t handle) {
    struct event *event = TABLE_FIND(order->events, handle);
    if (!event) {
        event = add_event(order, handle);
        event->foreign = true;
    }
    return event;
}

// An end that began before the object was made belongs to the handle's previous owner, on another thread.
static void apply_stream(struct order *order, const struct handle_record *record) {
    struct stream_key key = {.handle = record->handle};
    struct stream *stream = TABLE_FIND(order->streams, key);
    bool creates = record->head.type == RECORD_STREAM;
    if (stream && (creates || record->call.began >= stream->created))
        end_stream(order, stream);
    if (creates) {
        enum stream_kind kind = record->call.flags & STREAM_NON_BLOCKING ? STREAM_UNTIED : STREAM_BLOCKING;
        stream = add_stream(order, key, order_context(order, record->call.context), kind);
        stream->created = record->call.ended;
        stream->label.stack = record->call.stack;
    }
}

static void apply_event(struct order *order, const struct handle_record *record) {
    struct event *event = TABLE_FIND(order->events, record->handle);
    bool creates = record->head.type == RECORD_EVENT, foreign = record->call.flags & EVENT_FOREIGN;
    if (event && (creates || record->call.began >= event->created)) {
        HASH_DEL(order->events, event);
        event_free(event);
    }
    if (creates) {
        event = add_event(order, record->handle);
        event->created = record->call.ended;
        event->foreign = foreign;
    }
}

static void define_context(struct order *order, const struct context_record *record) {
    struct context *context = order_context(order, record->context);
    struct context *first = record->alias_of ? order_context(order, record->alias_of) : NULL;
    if (first && first != context) {
        context->alias_of = first;
        return;
    }
    context->device = record->device;
    if (record->kind != CONTEXT_ORDINARY)
        context->kind = record->kind == CONTEXT_PRIMARY ? CONTEXT_PRIMARY : CONTEXT_GREEN;
}

// No wait is promised, but nothing of a context runs once it is gone. Its handle may return as a fresh context.
static void end_context(struct order *order, struct context *context) {
    HASH_EACH (part, order->contexts)
        if (context_includes(context, part))
            lanes_learn(&order->lanes, &part->all, GRADE_GUARANTEED);
    HASH_EACH (stream, order->streams)
        if (stream->context == context)
            end_stream(order, stream);
    HASH_EACH (alias, order->contexts)
        if (alias->alias_of == context)
            alias->alias_of = NULL;
    if (context->kind == CONTEXT_GREEN)
        context->kind = CONTEXT_ORDINARY;
}

void objects_apply(struct order *order, const struct record *record) {
    switch (record->type) {
    case RECORD_CONTEXT:
        define_context(order, (const struct context_record *)record);
        break;
    case RECORD_CONTEXT_END:
        end_context(order, order_context(order, record_handle(record)));
        break;
    case RECORD_STREAM:
    case RECORD_STREAM_END:
        apply_stream(order, (const struct handle_record *)record);
        break;
    case RECORD_EVENT:
    case RECORD_EVENT_END:
        apply_event(order, (const struct handle_record *)record);
        break;
    default:
        break;
    }
}

static void context_free(struct context *context) {
    clock_free(&context->all);
    clock_free(&context->blocking);
    clock_free(&context->gate);
    free(context);
}

void order_free(struct order *order) {
    TABLE_FREE(order->streams, stream_free);
    TABLE_FREE(order->events, event_free);
    TABLE_FREE(order->contexts, context_free);
    promises_free(order);
    clock_free(&order->before);
    lanes_free(&order->lanes);
}
