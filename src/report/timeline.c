// Lays records out as slices on tracks. No GPU times are recorded, so a stream shows its work where it was queued.
#include <inttypes.h>

#include "base/text.h"
#include "checks/wording.h"
#include "order/transfers.h"
#include "report/timeline_tracks.h"
#include "symbols/names.h"
#include "trace/schema.h"

struct interned {
    char *text;
    UT_hash_handle hh;
};

// All that a process's ids and handles stand for.
enum meaning {
    CALL_NAME,
    KERNEL_NAME,
    STACK,
    THREAD_TRACK,
    STREAM_TRACK,
    EVENT_SLICE, // of its latest record
    HOST_FUNCTION_SLICE,
    CODELET_SLICE, // the one open on a thread
};

struct known {
    struct known_key {
        uint64_t meaning, id;
    } key;
    uint32_t number;
    const char *name, *place;
    struct record *frames; // of a stack, until its first use
    UT_hash_handle hh;
};

struct open_process {
    uint32_t id, number;
    struct order order;
    struct known *known;
    UT_hash_handle hh;
};

// Takes over `text`.
static const char *intern(struct timeline *timeline, char *text) {
    struct interned *entry;
    HASH_FIND_STR(timeline->strings, text, entry);
    if (entry) {
        free(text);
        return entry->text;
    }
    entry = NEW(struct interned);
    entry->text = text;
    HASH_ADD_STR(timeline->strings, text, entry);
    return text;
}

static struct known *known(struct timeline *timeline, enum meaning meaning, uint64_t id) {
    struct known_key key = {meaning, id};
    struct known *entry = TABLE_FIND(timeline->current->known, key);
    if (!entry) {
        entry = NEW(struct known);
        entry->key = key;
        TABLE_ADD(timeline->current->known, key, entry);
    }
    return entry;
}

static struct timeline_track *track_at(struct timeline *timeline, uint32_t number) {
    return &timeline->tracks.items[number - 1];
}

static struct timeline_slice *slice_at(struct timeline *timeline, uint32_t number) {
    return &timeline->slices.items[number - 1];
}

static uint32_t add_track(struct timeline *timeline, uint32_t thread, char *name) {
    ARRAY_PUSH(timeline->tracks,
               (struct timeline_track){timeline->current->number, thread, .name = intern(timeline, name)});
    return (uint32_t)timeline->tracks.count;
}

static uint32_t thread_track(struct timeline *timeline, uint32_t thread) {
    struct known *track = known(timeline, THREAD_TRACK, thread);
    if (!track->number)
        track->number = add_track(timeline, thread, alloc_format("thread %" PRIu32, thread));
    return track->number;
}

static char *stream_title(struct stream_label label, const char *given) {
    struct text title = {0};
    text_add(&title, "%s", phrase_stream(label).text);
    if (given && *given)
        text_add(&title, " \"%s\"", given);
    text_add(&title, "%s", label.kind == STREAM_UNTIED ? " (non-blocking)" : "");
    return text_take(&title);
}

static uint32_t stream_track(struct timeline *timeline, struct stream_label label) {
    struct known *track = known(timeline, STREAM_TRACK, label.number);
    if (!track->number)
        track->number = add_track(timeline, 0, stream_title(label, NULL));
    return track->number;
}

// NVTX gives no context, so a default stream is taken for the first one's.
static void name_stream(struct timeline *timeline, const struct handle_record *record) {
    struct order *order = &timeline->current->order;
    struct call call = record->call;
    if (!call.context && order->contexts)
        call.context = order->contexts->handle;
    struct stream_label label = order_stream(order, &call, record->handle)->label;
    uint32_t track = stream_track(timeline, label);
    track_at(timeline, track)->name = intern(timeline, stream_title(label, record_string(&record->head)));
}

// Gives the runtime call that the user wrote as the name, if there is one.
static const struct known *stack_of(struct timeline *timeline, const struct call *call, const char *kernel) {
    struct known *entry = known(timeline, STACK, call->stack);
    if (!entry->frames)
        return entry;
    struct stack *stack = stack_create(entry->frames, kernel);
    const struct frame *top = stack_top(stack);
    if (stack->runtime_call)
        entry->name = intern(timeline, alloc_string(stack->runtime_call));
    if (top && top->place.line)
        entry->place = intern(timeline, alloc_format("%s:%" PRIu32, top->file, top->place.line));
    stack_release(stack);
    free(entry->frames);
    entry->frames = NULL;
    return entry;
}

static const char *kernel_of(struct timeline *timeline, const struct record *record) {
    if (record->type != RECORD_LAUNCH)
        return NULL;
    return known(timeline, KERNEL_NAME, ((const struct launch_record *)record)->kernel)->name;
}

static struct timeline_slice slice_of(struct timeline *timeline, const struct record *record) {
    const struct call *call = record_call(record);
    const struct known *stack = stack_of(timeline, call, kernel_of(timeline, record));
    const char *name = known(timeline, CALL_NAME, call->name)->name;
    if (record->type == RECORD_HOST_FUNCTION_START)
        name = "host function starts";
    else if (record->type == RECORD_CODELET_ENTER)
        name = intern(timeline, alloc_format("codelet %s", record_string(record)));
    else if (stack->name && name && starts_with(name, "cu"))
        name = stack->name;
    uint64_t end = call->ended > call->began ? call->ended : call->began + 1;
    return (struct timeline_slice){
        call->began, end, call->began, call->thread, .name = name ? name : "(unnamed)", .place = stack->place};
}

static uint32_t add_slice(struct timeline *timeline, uint32_t track, struct timeline_slice slice) {
    struct timeline_process *process = &timeline->processes.items[timeline->current->number - 1];
    process->first_time = slice.start < process->first_time ? slice.start : process->first_time;
    slice.track = track;
    ARRAY_PUSH(timeline->slices, slice);
    return track_at(timeline, track)->last_slice = (uint32_t)timeline->slices.count;
}

static void add_arrow(struct timeline *timeline, uint32_t from, uint32_t to) {
    if (from && slice_at(timeline, from)->track != slice_at(timeline, to)->track)
        ARRAY_PUSH(timeline->arrows, (struct timeline_arrow){from, to});
}

// One call may send several records, and has one slice.
static uint32_t place_on_thread(struct timeline *timeline, const struct record *record, struct timeline_slice slice) {
    uint32_t track = thread_track(timeline, slice.thread), number = track_at(timeline, track)->last_slice;
    if (number)
        slice_at(timeline, number)->unfinished = false;
    if (!number || slice_at(timeline, number)->call_began != slice.call_began)
        number = add_slice(timeline, track, slice);
    struct timeline_slice *placed = slice_at(timeline, number);
    placed->end = slice.end > placed->end ? slice.end : placed->end;
    placed->unfinished = record->type == RECORD_WAIT_BEGIN;
    return number;
}

// Two threads may queue work at once, and slices of one track must not overlap.
static uint32_t place_on_stream(struct timeline *timeline, struct stream_label label, struct timeline_slice slice) {
    uint32_t track = stream_track(timeline, label), last = track_at(timeline, track)->last_slice;
    if (last && slice.start < slice_at(timeline, last)->end) {
        slice.start = slice_at(timeline, last)->end;
        slice.end = slice.end > slice.start ? slice.end : slice.start + 1;
    }
    return add_slice(timeline, track, slice);
}

static void await_stream(struct timeline *timeline, const struct stream *stream, uint32_t waiter) {
    uint32_t number = known(timeline, STREAM_TRACK, stream->label.number)->number;
    struct timeline_track *track = number ? track_at(timeline, number) : NULL;
    if (!track || track->awaited_slice == track->last_slice)
        return;
    track->awaited_slice = track->last_slice;
    add_arrow(timeline, track->last_slice, waiter);
}

static void take_work(struct timeline *timeline, const struct record *record, const struct order_step *step,
                      struct timeline_slice slice, uint32_t on_thread) {
    const char *kernel = kernel_of(timeline, record);
    if (kernel && *kernel) {
        struct name_part name = name_qualified(kernel);
        slice.name = intern(timeline, alloc_format("%.*s", name.length, name.start));
    }
    uint32_t number = step->stream ? place_on_stream(timeline, step->stream->label, slice) : on_thread;
    if (record->type == RECORD_EVENT_RECORD)
        known(timeline, EVENT_SLICE, step->event->serial)->number = number;
    else if (record->type == RECORD_EVENT_WAIT)
        add_arrow(timeline, known(timeline, EVENT_SLICE, step->event->serial)->number, number);
    else if (record->type == RECORD_HOST_FUNCTION)
        known(timeline, HOST_FUNCTION_SLICE, ((const struct pair_record *)record)->object)->number = number;
    else if (record->type == RECORD_TRANSFER && step->stream &&
             transfer_return((const struct transfer_record *)record).itself == GRADE_GUARANTEED)
        await_stream(timeline, step->stream, on_thread);
}

// A wait covers what was queued before it began. One that CUDA does not promise gets no arrow.
static void take_wait(struct timeline *timeline, const struct wait_record *wait, const struct order_step *step,
                      uint32_t waiter) {
    struct order *order = &timeline->current->order;
    bool starts = wait->head.type == RECORD_WAIT_BEGIN || wait->call.flags & WAIT_QUERY;
    if (!starts || wait->call.flags & (WAIT_TEACHES_NOTHING | WAIT_IN_PRACTICE))
        return;
    if (wait->scope == WAIT_EVENT) {
        add_arrow(timeline, known(timeline, EVENT_SLICE, step->event->serial)->number, waiter);
    } else if (wait->scope == WAIT_STREAM) {
        await_stream(timeline, order_stream(order, &wait->call, wait->handle), waiter);
    } else {
        const struct context *context = wait->scope == WAIT_CONTEXT ? order_context(order, wait->handle) : NULL;
        HASH_EACH (stream, order->streams)
            if (!context || stream->context == context)
                await_stream(timeline, stream, waiter);
    }
}

static void leave_codelet(struct timeline *timeline, const struct call *call) {
    struct known *open = known(timeline, CODELET_SLICE, call->thread);
    if (open->number && call->began > slice_at(timeline, open->number)->end)
        slice_at(timeline, open->number)->end = call->began;
    open->number = 0;
}

static void draw_call(struct timeline *timeline, const struct record *record, const struct order_step *step) {
    struct timeline_slice slice = slice_of(timeline, record);
    uint32_t number = place_on_thread(timeline, record, slice);
    if (record_is_work(record))
        take_work(timeline, record, step, slice, number);
    else if (record->type == RECORD_WAIT_BEGIN || record->type == RECORD_WAIT_END)
        take_wait(timeline, (const struct wait_record *)record, step, number);
    else if (record->type == RECORD_HOST_FUNCTION_START)
        add_arrow(timeline, known(timeline, HOST_FUNCTION_SLICE, record_handle(record))->number, number);
    else if (record->type == RECORD_CODELET_ENTER && !known(timeline, CODELET_SLICE, slice.thread)->number)
        known(timeline, CODELET_SLICE, slice.thread)->number = number;
}

static void take_call(struct timeline *timeline, const struct record *record) {
    struct order_step step = order_begin(&timeline->current->order, record);
    if (record->type == RECORD_CODELET_LEAVE)
        leave_codelet(timeline, record_call(record));
    else if (record->type == RECORD_STREAM_NAME)
        name_stream(timeline, (const struct handle_record *)record);
    else if (record->type != RECORD_ACCESSES && record->type != RECORD_HOST_ACCESS_END)
        draw_call(timeline, record, &step);
    order_finish(&timeline->current->order, record, &step);
}

static char *call_name_of(const char *name) {
    return alloc_format("%.*s", (int)(starts_with(name, "cu") ? strcspn(name, "_") : strlen(name)), name);
}

static void take_definition(struct timeline *timeline, const struct record *record) {
    if (record->type == RECORD_NAME) {
        known(timeline, CALL_NAME, ((const struct text_record *)record)->id)->name =
            intern(timeline, call_name_of(record_string(record)));
    } else if (record->type == RECORD_KERNEL) {
        known(timeline, KERNEL_NAME, ((const struct kernel_record *)record)->id)->name =
            intern(timeline, name_demangle(record_string(record)));
    } else if (record->type == RECORD_FRAMES) {
        struct known *stack = known(timeline, STACK, ((const struct frames_record *)record)->stack);
        free(stack->frames);
        stack->frames = alloc_copy(record, record->size);
    } else {
        struct order_step step = order_begin(&timeline->current->order, record);
        order_finish(&timeline->current->order, record, &step);
    }
}

static void open_process(struct timeline *timeline, const struct process_record *record) {
    struct strings strings = record_strings(&record->head);
    const char *host = intern(timeline, alloc_string(strings_next(&strings)));
    struct text title = {0};
    text_add(&title, "%s (pid %d on %s", path_basename(strings_next(&strings)), record->pid, host);
    if (record->rank >= 0)
        text_add(&title, ", rank %d", record->rank);
    text_add(&title, ")");
    ARRAY_PUSH(timeline->processes,
               (struct timeline_process){host, intern(timeline, text_take(&title)), record->pid, UINT64_MAX});
    struct open_process *process = timeline->current = NEW(struct open_process);
    process->id = timeline->current_id;
    process->number = (uint32_t)timeline->processes.count;
    TABLE_ADD(timeline->open, id, process);
}

static void known_free(struct known *entry) {
    free(entry->frames);
    free(entry);
}

static void close_process(struct timeline *timeline, struct open_process *process) {
    if (timeline->current == process)
        timeline->current = NULL;
    HASH_DEL(timeline->open, process);
    TABLE_FREE(process->known, known_free);
    order_free(&process->order);
    free(process);
}

static void close_all(struct timeline *timeline) {
    HASH_EACH (process, timeline->open)
        close_process(timeline, process);
}

struct timeline *timeline_create(void) {
    return NEW(struct timeline);
}

void timeline_take(struct timeline *timeline, const struct record *record) {
    if (record->type == RECORD_RUN || record->type == RECORD_RUN_END) {
        close_all(timeline);
    } else if (record->type == RECORD_SWITCH) {
        timeline->current_id = ((const struct text_record *)record)->id;
        timeline->current = TABLE_FIND(timeline->open, timeline->current_id);
    } else if (!timeline->current) {
        if (record->type == RECORD_PROCESS)
            open_process(timeline, (const struct process_record *)record);
    } else if (record->type == RECORD_PROCESS_END) {
        close_process(timeline, timeline->current);
    } else if (timeline->slices.count + timeline->arrows.count >= TIMELINE_ITEMS_MAX) {
        timeline->omitted += record_has_call(record);
    } else if (record_has_call(record)) {
        take_call(timeline, record);
    } else {
        take_definition(timeline, record);
    }
}

static void interned_free(struct interned *entry) {
    free(entry->text);
    free(entry);
}

void timeline_free(struct timeline *timeline) {
    close_all(timeline);
    TABLE_FREE(timeline->strings, interned_free);
    ARRAY_FREE(timeline->processes);
    ARRAY_FREE(timeline->tracks);
    ARRAY_FREE(timeline->slices);
    ARRAY_FREE(timeline->arrows);
    free(timeline);
}
