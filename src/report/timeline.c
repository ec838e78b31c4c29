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

// The tracks and slices that a process's threads, streams and events have.
enum meaning {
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
    UT_hash_handle hh;
};

struct process_view {
    struct timeline *timeline;
    struct process *process;
    uint32_t number;
    struct known *known;
    ARRAY(uint32_t) unawaited; // stream tracks that may have a slice that the host has not waited for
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

static uint32_t *known(struct process_view *view, enum meaning meaning, uint64_t id) {
    struct known_key key = {meaning, id};
    struct known *entry = TABLE_FIND(view->known, key);
    if (!entry) {
        entry = NEW(struct known);
        entry->key = key;
        TABLE_ADD(view->known, key, entry);
    }
    return &entry->number;
}

static struct timeline_track *track_at(struct process_view *view, uint32_t number) {
    return &view->timeline->tracks.items[number - 1];
}

static struct timeline_slice *slice_at(struct process_view *view, uint32_t number) {
    return &view->timeline->slices.items[number - 1];
}

static uint32_t add_track(struct process_view *view, uint32_t thread, char *name) {
    ARRAY_PUSH(view->timeline->tracks,
               (struct timeline_track){view->number, thread, .name = intern(view->timeline, name), .awaited = true});
    return (uint32_t)view->timeline->tracks.count;
}

static uint32_t thread_track(struct process_view *view, uint32_t thread) {
    uint32_t *track = known(view, THREAD_TRACK, thread);
    if (!*track)
        *track = add_track(view, thread, alloc_format("thread %" PRIu32, thread));
    return *track;
}

static uint32_t stream_track(struct process_view *view, const struct stream_label *stream) {
    uint32_t *track = known(view, STREAM_TRACK, stream->number);
    if (!*track)
        *track = add_track(view, 0, describe_stream(view->process, *stream));
    return *track;
}

static void name_stream(struct process_view *view, const struct stream_label *stream) {
    uint32_t track = stream_track(view, stream);
    track_at(view, track)->name = intern(view->timeline, describe_stream(view->process, *stream));
}

static char *title_of(struct process_view *view, const struct record *record, const struct stack *stack) {
    const char *name = process_call_name(view->process, record_call(record));
    if (record->type == RECORD_HOST_FUNCTION_START)
        return alloc_string("host function starts");
    if (record->type == RECORD_CODELET_ENTER)
        return alloc_format("codelet %s", record_string(record));
    return name ? describe_call(name, stack) : alloc_string("(unnamed)");
}

static struct timeline_slice slice_of(struct process_view *view, const struct record *record) {
    const struct call *call = record_call(record);
    const struct stack *stack = process_stack(view->process, call->stack, process_kernel_of(view->process, record));
    const struct frame *top = stack_top(stack);
    struct timeline_slice slice = {call->began, call->ended > call->began ? call->ended : call->began + 1, call->began,
                                   call->thread, .name = intern(view->timeline, title_of(view, record, stack))};
    if (top && top->place.line)
        slice.place = intern(view->timeline, alloc_format("%s:%" PRIu32, top->file, top->place.line));
    return slice;
}

static uint32_t add_slice(struct process_view *view, uint32_t track, struct timeline_slice slice) {
    struct timeline_process *process = &view->timeline->processes.items[view->number - 1];
    process->first_time = slice.start < process->first_time ? slice.start : process->first_time;
    slice.track = track;
    ARRAY_PUSH(view->timeline->slices, slice);
    return track_at(view, track)->last_slice = (uint32_t)view->timeline->slices.count;
}

static void add_arrow(struct process_view *view, uint32_t from, uint32_t to) {
    if (from && slice_at(view, from)->track != slice_at(view, to)->track)
        ARRAY_PUSH(view->timeline->arrows, (struct timeline_arrow){from, to});
}

// One call may send several records, and has one slice.
static uint32_t place_on_thread(struct process_view *view, const struct record *record, struct timeline_slice slice) {
    uint32_t track = thread_track(view, slice.thread), number = track_at(view, track)->last_slice;
    if (number)
        slice_at(view, number)->unfinished = false;
    if (!number || slice_at(view, number)->call_began != slice.call_began)
        number = add_slice(view, track, slice);
    struct timeline_slice *placed = slice_at(view, number);
    placed->end = slice.end > placed->end ? slice.end : placed->end;
    placed->unfinished = record->type == RECORD_WAIT_BEGIN;
    return number;
}

// Two threads may queue work at once, and slices of one track must not overlap.
static uint32_t place_on_stream(struct process_view *view, const struct order_step *step, struct timeline_slice slice) {
    uint32_t number = stream_track(view, step->stream);
    struct timeline_track *track = track_at(view, number);
    if (track->last_slice && slice.start < slice_at(view, track->last_slice)->end) {
        slice.start = slice_at(view, track->last_slice)->end;
        slice.end = slice.end > slice.start ? slice.end : slice.start + 1;
    }
    if (track->awaited)
        ARRAY_PUSH(view->unawaited, number);
    track->awaited = false;
    track->last_timestamp = step->timestamp;
    return add_slice(view, number, slice);
}

static void await_track(struct process_view *view, uint32_t number, uint32_t waiter) {
    struct timeline_track *track = number ? track_at(view, number) : NULL;
    if (track && !track->awaited) {
        track->awaited = true;
        add_arrow(view, track->last_slice, waiter);
    }
}

static void await_all(struct process_view *view, const struct clock *awaited, uint32_t waiter) {
    size_t kept = 0;
    ARRAY_EACH (number, view->unawaited) {
        struct timeline_track *track = track_at(view, *number);
        if (clock_covers(awaited, &track->last_timestamp))
            await_track(view, *number, waiter);
        track->awaited |= process_known(view->process, &track->last_timestamp) >= GRADE_GUARANTEED;
        if (!track->awaited)
            view->unawaited.items[kept++] = *number;
    }
    view->unawaited.count = kept;
}

static void take_work(struct process_view *view, const struct record *record, const struct order_step *step,
                      struct timeline_slice slice, uint32_t on_thread) {
    const struct kernel *kernel = process_kernel_of(view->process, record);
    if (kernel && kernel->name && *kernel->name) {
        struct name_part name = name_qualified(kernel->name);
        slice.name = intern(view->timeline, alloc_format("%.*s", name.length, name.start));
    }
    uint32_t number = step->stream ? place_on_stream(view, step, slice) : on_thread;
    if (record->type == RECORD_EVENT_RECORD)
        *known(view, EVENT_SLICE, step->event->serial) = number;
    else if (record->type == RECORD_EVENT_WAIT)
        add_arrow(view, *known(view, EVENT_SLICE, step->event->serial), number);
    else if (record->type == RECORD_HOST_FUNCTION)
        *known(view, HOST_FUNCTION_SLICE, ((const struct pair_record *)record)->object) = number;
    else if (record->type == RECORD_TRANSFER &&
             transfer_return((const struct transfer_record *)record).itself == GRADE_GUARANTEED)
        await_track(view, slice_at(view, number)->track, on_thread);
}

// A wait covers what was queued before it began. One that CUDA does not promise gets no arrow.
static void take_wait(struct process_view *view, const struct wait_record *wait, const struct order_step *step,
                      uint32_t waiter) {
    if (!step->clock || wait->call.flags & WAIT_IN_PRACTICE)
        return;
    if (step->event)
        add_arrow(view, *known(view, EVENT_SLICE, step->event->serial), waiter);
    else if (step->stream)
        await_track(view, *known(view, STREAM_TRACK, step->stream->number), waiter);
    else
        await_all(view, step->clock, waiter);
}

static void leave_codelet(struct process_view *view, const struct call *call) {
    uint32_t *open = known(view, CODELET_SLICE, call->thread);
    if (*open && call->began > slice_at(view, *open)->end)
        slice_at(view, *open)->end = call->began;
    *open = 0;
}

static void draw_call(struct process_view *view, const struct record *record, const struct order_step *step) {
    struct timeline_slice slice = slice_of(view, record);
    uint32_t number = place_on_thread(view, record, slice);
    if (record_is_work(record))
        take_work(view, record, step, slice, number);
    else if (record->type == RECORD_WAIT_BEGIN || record->type == RECORD_WAIT_END)
        take_wait(view, (const struct wait_record *)record, step, number);
    else if (record->type == RECORD_HOST_FUNCTION_START)
        add_arrow(view, *known(view, HOST_FUNCTION_SLICE, record_handle(record)), number);
    else if (record->type == RECORD_CODELET_ENTER && !*known(view, CODELET_SLICE, slice.thread))
        *known(view, CODELET_SLICE, slice.thread) = number;
}

static void take_record(void *self, const struct record *record, const struct order_step *step) {
    struct process_view *view = self;
    struct timeline *timeline = view->timeline;
    if (!record_has_call(record))
        return;
    if (timeline->slices.count + timeline->arrows.count >= TIMELINE_ITEMS_MAX)
        timeline->omitted++;
    else if (record->type == RECORD_CODELET_LEAVE)
        leave_codelet(view, record_call(record));
    else if (record->type == RECORD_STREAM_NAME)
        name_stream(view, step->stream);
    else if (record->type != RECORD_ACCESSES && record->type != RECORD_HOST_ACCESS_END)
        draw_call(view, record, step);
}

static void *open_process(void *self, struct process *process, const struct process_identity *identity) {
    struct timeline *timeline = self;
    const char *host = intern(timeline, alloc_string(identity->host));
    struct text title = {0};
    text_add(&title, "%s (pid %d on %s", identity->arguments.count ? path_basename(identity->arguments.items[0]) : "",
             identity->pid, host);
    if (identity->rank >= 0)
        text_add(&title, ", rank %d", identity->rank);
    text_add(&title, ")");
    ARRAY_PUSH(timeline->processes,
               (struct timeline_process){host, intern(timeline, text_take(&title)), identity->pid, UINT64_MAX});
    return alloc_copy(&(struct process_view){timeline, process, .number = (uint32_t)timeline->processes.count},
                      sizeof(struct process_view));
}

static void close_process(void *self) {
    struct process_view *view = self;
    TABLE_FREE(view->known, free);
    ARRAY_FREE(view->unawaited);
    free(view);
}

struct timeline *timeline_create(struct analysis *analysis) {
    struct timeline *timeline = NEW(struct timeline);
    analysis->spectator = (struct spectator){open_process, take_record, close_process, timeline};
    return timeline;
}

static void interned_free(struct interned *entry) {
    free(entry->text);
    free(entry);
}

void timeline_free(struct timeline *timeline) {
    TABLE_FREE(timeline->strings, interned_free);
    ARRAY_FREE(timeline->processes);
    ARRAY_FREE(timeline->tracks);
    ARRAY_FREE(timeline->slices);
    ARRAY_FREE(timeline->arrows);
    free(timeline);
}
