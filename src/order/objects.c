// The lives of contexts, streams and events. Handles are recycled at once, so each creation makes a new object.
#include "order/state.h"

enum { FIRST_DEFAULT_STREAM = 1 << 30 };

struct context *context_of(struct order_process *process, uint64_t handle) {
    struct context *context = TABLE_FIND(process->contexts, handle);
    if (!context) {
        context = NEW(struct context);
        context->handle = handle;
        context->number = HASH_COUNT(process->contexts);
        TABLE_ADD(process->contexts, handle, context);
    }
    return context->alias_of ? context->alias_of : context;
}

static uint16_t module_copy_of(const struct context *context) {
    return (uint16_t)(context->kind == CONTEXT_ORDINARY ? UINT8_MAX + 1 + context->number : context->device);
}

uint32_t order_module_copy(struct order_process *process, uint64_t context) {
    return module_copy_of(context_of(process, context));
}

bool order_same_context(struct order_process *process, uint64_t one, uint64_t other) {
    return context_of(process, one) == context_of(process, other);
}

bool context_includes(const struct context *whole, const struct context *part) {
    return whole == part ||
           (whole->kind == CONTEXT_PRIMARY && part->kind == CONTEXT_GREEN && part->device == whole->device);
}

const struct clock *context_work(const struct order *order, struct context *context, enum stream_group group) {
    static ARRAY(const struct clock *) clocks;
    struct group_clock *joined = &context->groups[group];
    clocks.count = 0;
    ARRAY_EACH (stream, joined->changed) {
        ARRAY_PUSH(clocks, &(*stream)->clock);
        (*stream)->listed[group] = false;
    }
    joined->changed.count = 0;
    clock_join_all(&joined->clock, clocks.items, clocks.count, order->lanes.known[GRADE_SETTLED]);
    return &joined->clock;
}

void contexts_add_work(struct order_process *process, const struct context *context, struct clock *clock) {
    HASH_EACH (part, process->contexts)
        if (!context || context_includes(context, part))
            lanes_join(&process->order->lanes, clock, context_work(process->order, part, GROUP_ALL));
}

static struct stream *add_stream(struct order_process *process, struct stream_key key, struct context *context,
                                 enum stream_kind kind) {
    struct stream *stream = NEW(struct stream);
    stream->key = key;
    stream->context = context;
    stream->serial = ++process->order->serials;
    stream->label = (struct stream_label){
        .number =
            kind >= STREAM_BLOCKING ? ++process->created_streams : FIRST_DEFAULT_STREAM + process->default_streams++,
        .kind = kind,
        .device = (uint8_t)context->device,
        .module_copy = module_copy_of(context),
        .thread = (uint32_t)key.thread,
        .process = process->number,
    };
    if (kind == STREAM_LEGACY)
        context->legacy = stream;
    TABLE_ADD(process->streams, key, stream);
    return stream;
}

static size_t recent_slot(uint64_t handle) {
    return (hash_word(0, handle) >> 32) % RECENT_HANDLES;
}

static struct stream **recent_stream(struct order_process *process, uint64_t handle) {
    return &process->recent_streams[recent_slot(handle)];
}

// Its pending work lives on in its context's clocks.
static void end_stream(struct order_process *process, struct stream *stream) {
    struct context *context = stream->context;
    for (enum stream_group group = GROUP_ALL; group < GROUPS; group++)
        if (stream->listed[group])
            context_work(process->order, context, group);
    if (stream_is_blocking(stream))
        lanes_join(&process->order->lanes, &context->departed, &stream->clock);
    if (context->legacy == stream)
        context->legacy = NULL;
    if (stream->last.tick)
        lanes_release(&process->order->lanes, stream->last.lane);
    *recent_stream(process, stream->key.handle) = NULL;
    HASH_DEL(process->streams, stream);
    clock_release(&stream->clock);
    free(stream);
}

struct stream *created_stream(const struct order_process *process, uint64_t handle) {
    struct stream_key key = {.handle = handle};
    return handle > STREAM_HANDLE_PER_THREAD ? TABLE_FIND(process->streams, key) : NULL;
}

const struct stream_label *order_created_stream(const struct order_process *process, uint64_t handle) {
    const struct stream *stream = created_stream(process, handle);
    return stream ? &stream->label : NULL;
}

static struct stream *default_stream(struct order_process *process, const struct call *call, bool per_thread) {
    struct context *context = context_of(process, call->context);
    struct stream_key key = {per_thread ? STREAM_HANDLE_PER_THREAD : STREAM_HANDLE_LEGACY, context->handle,
                             per_thread ? call->thread : 0};
    struct stream *stream = per_thread ? TABLE_FIND(process->streams, key) : context->legacy;
    return stream ? stream : add_stream(process, key, context, per_thread ? STREAM_PER_THREAD : STREAM_LEGACY);
}

__attribute__((noinline)) static struct stream *find_stream(struct order_process *process, const struct call *call,
                                                            uint64_t handle) {
    if (handle <= STREAM_HANDLE_PER_THREAD)
        return default_stream(process, call, handle == STREAM_HANDLE_PER_THREAD);
    struct stream *stream = created_stream(process, handle);
    if (stream)
        return *recent_stream(process, handle) = stream;
    // An unknown stream is taken to be blocking: that orders the most, so it cannot cause a false error.
    process->adopted_streams++;
    return add_stream(process, (struct stream_key){.handle = handle}, context_of(process, call->context),
                      STREAM_BLOCKING);
}

struct stream *stream_of(struct order_process *process, const struct call *call, uint64_t handle) {
    struct stream *recent = *recent_stream(process, handle);
    return recent && recent->key.handle == handle ? recent : find_stream(process, call, handle);
}

const struct stream_label *order_stream(struct order_process *process, const struct call *call, uint64_t handle) {
    return &stream_of(process, call, handle)->label;
}

uint64_t order_adopted_streams(const struct order_process *process) {
    return process->adopted_streams;
}

static void event_release(struct tracked_event *tracked) {
    if (--tracked->references)
        return;
    if (tracked->original)
        order_release_event(tracked->original);
    clock_release(&tracked->event.clock);
    free(tracked);
}

static struct tracked_event *add_event(struct order_process *process, uint64_t handle, bool foreign) {
    struct tracked_event *tracked = NEW(struct tracked_event);
    tracked->handle = handle;
    tracked->references = 1;
    tracked->event = (struct event){.serial = ++process->order->serials, .foreign = foreign};
    TABLE_ADD(process->events, handle, tracked);
    return tracked;
}

__attribute__((noinline)) static struct tracked_event *find_event(struct order_process *process, uint64_t handle) {
    struct tracked_event *tracked = TABLE_FIND(process->events, handle);
    return tracked ? tracked : add_event(process, handle, true);
}

struct event *event_of(struct order_process *process, uint64_t handle) {
    struct tracked_event **recent = &process->recent_events[recent_slot(handle)];
    if (!*recent || (*recent)->handle != handle)
        *recent = find_event(process, handle);
    return (*recent)->original ? (*recent)->original : &(*recent)->event;
}

struct event *order_keep_event(struct order_process *process, uint64_t handle) {
    struct event *event = event_of(process, handle);
    ((struct tracked_event *)event)->references++;
    return event;
}

void order_release_event(struct event *kept) {
    event_release((struct tracked_event *)kept);
}

void order_share_event(struct order_process *process, uint64_t handle, struct event *kept) {
    struct tracked_event *tracked = find_event(process, handle);
    if (tracked->original || tracked->references > 1)
        return;
    ((struct tracked_event *)kept)->references++;
    tracked->original = kept;
    kept->foreign = false;
}

// An end that began before the object was made belongs to the handle's previous owner, on another thread.
static void apply_stream(struct order_process *process, const struct handle_record *record) {
    struct stream *stream = created_stream(process, record->handle);
    bool creates = record->head.type == RECORD_STREAM;
    if (stream && (creates || record->call.began >= stream->created))
        end_stream(process, stream);
    if (creates && record->handle > STREAM_HANDLE_PER_THREAD) {
        enum stream_kind kind = record->call.flags & STREAM_NON_BLOCKING ? STREAM_UNTIED : STREAM_BLOCKING;
        stream = add_stream(process, (struct stream_key){.handle = record->handle},
                            context_of(process, record->call.context), kind);
        stream->created = record->call.ended;
        stream->label.stack = record->call.stack;
    }
}

struct tracked_event *event_ended_by(const struct order_process *process, const struct handle_record *record) {
    struct tracked_event *tracked = TABLE_FIND(process->events, record->handle);
    return tracked && (record->head.type == RECORD_EVENT || record->call.began >= tracked->created) ? tracked : NULL;
}

static void apply_event(struct order_process *process, const struct handle_record *record) {
    struct tracked_event *ended = event_ended_by(process, record);
    if (ended) {
        process->recent_events[recent_slot(ended->handle)] = NULL;
        HASH_DEL(process->events, ended);
        event_release(ended);
    }
    if (record->head.type == RECORD_EVENT)
        add_event(process, record->handle, record->call.flags & EVENT_FOREIGN)->created = record->call.ended;
}

static void define_context(struct order_process *process, const struct context_record *record) {
    struct context *context = context_of(process, record->context);
    struct context *first = record->alias_of ? context_of(process, record->alias_of) : NULL;
    if (first && first != context) {
        context->alias_of = first;
        return;
    }
    context->device = record->device;
    if (record->kind != CONTEXT_ORDINARY)
        context->kind = record->kind == CONTEXT_PRIMARY ? CONTEXT_PRIMARY : CONTEXT_GREEN;
}

// No wait is promised, but nothing of a context runs once it is gone. Its handle may return as a fresh context.
static void end_context(struct order_process *process, const struct handle_record *record) {
    struct context *context = context_of(process, record->handle);
    struct clock work = {0};
    contexts_add_work(process, context, &work);
    order_learn(process->order, &work, GRADE_SETTLED, &(struct witness){record->call, LEARNT_BY_END});
    clock_release(&work);
    HASH_EACH (stream, process->streams)
        if (stream->context == context)
            end_stream(process, stream);
    HASH_EACH (alias, process->contexts)
        if (alias->alias_of == context)
            alias->alias_of = NULL;
    if (context->kind == CONTEXT_GREEN)
        context->kind = CONTEXT_ORDINARY;
}

void objects_apply(struct order_process *process, const struct record *record) {
    switch (record->type) {
    case RECORD_CONTEXT:
        define_context(process, (const struct context_record *)record);
        break;
    case RECORD_CONTEXT_END:
        end_context(process, (const struct handle_record *)record);
        break;
    case RECORD_STREAM:
    case RECORD_STREAM_END:
        apply_stream(process, (const struct handle_record *)record);
        break;
    case RECORD_EVENT:
    case RECORD_EVENT_END:
        apply_event(process, (const struct handle_record *)record);
        break;
    default:
        break;
    }
}

static void context_free(struct context *context) {
    for (enum stream_group group = GROUP_ALL; group < GROUPS; group++) {
        clock_release(&context->groups[group].clock);
        ARRAY_FREE(context->groups[group].changed);
    }
    clock_release(&context->departed);
    clock_release(&context->gate);
    free(context);
}

void objects_free(struct order_process *process) {
    HASH_EACH (stream, process->streams)
        end_stream(process, stream);
    TABLE_FREE(process->events, event_release);
    TABLE_FREE(process->contexts, context_free);
}

static bool stream_is_consistent(const struct lanes *lanes, const struct stream *stream) {
    const struct group_clock *groups = stream->context->groups;
    bool good = clock_is_consistent(&stream->clock) && lanes->last[stream->last.lane] == stream->last.tick;
    if (lanes_known(lanes, stream->last) != GRADE_SETTLED)
        good &= clock_covers_epoch(&stream->clock, stream->last) &&
                (stream->listed[GROUP_ALL] || clock_covers_epoch(&groups[GROUP_ALL].clock, stream->last));
    for (enum stream_group group = GROUP_ALL; group < GROUPS; group++) {
        size_t listings = 0;
        ARRAY_EACH (changed, groups[group].changed)
            listings += *changed == stream;
        good &= listings == stream->listed[group];
    }
    return good;
}

bool objects_are_consistent(const struct order_process *process) {
    bool good = true;
    HASH_EACH (stream, process->streams)
        good &= stream_is_consistent(&process->order->lanes, stream);
    HASH_EACH (tracked, process->events)
        good &= clock_is_consistent(&tracked->event.clock);
    HASH_EACH (context, process->contexts)
        good &= clock_is_consistent(&context->groups[GROUP_ALL].clock) &&
                clock_is_consistent(&context->groups[GROUP_BLOCKING].clock) && clock_is_consistent(&context->gate);
    return good;
}
