#include "model/process.h"

#include "model/lifetimes.h"
#include "model/work.h"
#include "trace/schema.h"

// A name or a stack. Most stacks are never looked at, so they are read on first use.
struct definition {
    uint32_t id;
    struct record *record;
    struct stack *stack;
    UT_hash_handle hh;
};

void process_init(struct process *process, uint32_t id, struct observer *observer, struct coverage *coverage,
                  struct frame_source frame_source) {
    *process = (struct process){.id = id, .observer = observer, .coverage = coverage, .frame_source = frame_source};
    memory_init(&process->memory);
    process->history.lanes = &process->order.lanes;
}

static struct definition *define(struct definition **table, uint32_t id, const struct record *record) {
    struct definition *definition = TABLE_FIND(*table, id);
    if (!definition) {
        definition = NEW(struct definition);
        definition->id = id;
        definition->record = record ? alloc_copy(record, record->size) : NULL;
        TABLE_ADD(*table, id, definition);
    }
    return definition;
}

const char *process_call_name(const struct process *process, const struct call *call) {
    const struct definition *name = TABLE_FIND(process->names, call->name);
    return name ? record_string(name->record) : "an unknown call";
}

struct stack *process_stack(struct process *process, const struct call *call, const struct kernel *kernel) {
    struct definition *definition = define(&process->stacks, call->stack, NULL);
    if (!definition->stack) {
        if (!definition->record && process->frame_source.resolve)
            definition->record = process->frame_source.resolve(process->frame_source.self, process->id, call->stack);
        definition->stack = stack_create(definition->record, kernel ? kernel->name : NULL);
        free(definition->record);
        definition->record = NULL;
    }
    return definition->stack;
}

void process_blind_spot(struct process *process, const char *what) {
    coverage_blind_spot(process->coverage, what)->count++;
}

void placement_follows(struct process *process, const struct placement *placement, const struct clock *clock) {
    order_stream_follows(&process->order, placement->stream, clock);
    if (placement->clock != &placement->stream->clock)
        lanes_join(&process->order.lanes, placement->clock, clock);
}

static void take_work(struct process *process, const struct record *record, const struct order_step *step) {
    if (record->type == RECORD_GRAPH_LAUNCH) {
        graphs_launch(process, (const struct pair_record *)record, step);
        return;
    }
    if (record->type == RECORD_EVENT_RECORD)
        gaps_note_record(process, step->event);
    if (!step->stream)
        return;
    struct placement placement = {step->stream, {step->point, step->point}, .clock = &step->stream->clock};
    if (record->type == RECORD_LAUNCH && record_call(record)->flags & LAUNCH_PROGRAMMATIC && step->previous.tick) {
        placement.overlapped = &step->previous;
        placement.overlapped_count = 1;
    }
    if (record->type == RECORD_LAUNCH)
        measurements_choose(&process->measured, record_call(record), 0);
    if (record->type == RECORD_EVENT_WAIT)
        work_note_event_wait(process, record_call(record), step->event, &placement);
    else
        work_run(process, record, &placement);
}

static void take_host_wait(struct process *process, const struct call *call, const struct event *event) {
    if (!event || event->recorded || event->foreign)
        return;
    struct point now = {.tick = ++process->order.lanes.tick};
    gaps_open(process, (struct gap){GAP_HOST_WAIT, {now, now}, *call, .event = event->serial}, NULL);
}

static void take_event_end(struct process *process, const struct record *record) {
    uint64_t handle = record_handle(record);
    const struct event *event = TABLE_FIND(process->order.events, handle);
    if (event && (record->type == RECORD_EVENT || record_call(record)->began >= event->created))
        gaps_note_event_end(process, event->serial);
}

static void take_other(struct process *process, const struct record *record, const struct order_step *step) {
    switch (record->type) {
    case RECORD_NAME:
        define(&process->names, ((const struct text_record *)record)->id, record);
        break;
    case RECORD_FRAMES:
        define(&process->stacks, ((const struct frames_record *)record)->stack, record);
        break;
    case RECORD_BLIND_SPOT:
        process_blind_spot(process, record_string(record));
        break;
    case RECORD_KERNEL:
        kernels_define(&process->kernels, (const struct kernel_record *)record);
        break;
    case RECORD_KERNEL_CODE:
        kernels_attach_code(&process->kernels, process->coverage, (const struct kernel_code_record *)record);
        break;
    case RECORD_ACCESSES:
        measurements_add(&process->measured, (const struct accesses_record *)record);
        break;
    case RECORD_EVENT:
    case RECORD_EVENT_END:
        take_event_end(process, record);
        break;
    case RECORD_WAIT_BEGIN:
    case RECORD_WAIT_END:
        take_host_wait(process, record_call(record), step->event);
        break;
    default:
        lifetimes_take(process, record);
        host_take(process, record);
        graphs_take(process, record);
    }
}

void process_take(struct process *process, const struct record *record) {
    struct order_step step = order_begin(&process->order, record);
    if (record_is_work(record))
        take_work(process, record, &step);
    else
        take_other(process, record, &step);
    if (record->type != RECORD_ACCESSES)
        measurements_clear(&process->measured);
    process->observer->record(process->observer, record, &step);
    order_finish(&process->order, record, &step);
    if (process->gaps.live)
        gaps_retire(process);
}

static void count_blind_spots(struct process *process, const char *what, uint64_t count) {
    if (count)
        coverage_blind_spot(process->coverage, what)->count += count;
}

void process_end(struct process *process) {
    gaps_close_all(process);
    count_blind_spots(process, "stream never seen created, taken as blocking", process->order.adopted_streams);
    count_blind_spots(process, "pending access forgotten, as too many were pending", process->history.forgotten);
}

static void definition_free(struct definition *definition) {
    stack_release(definition->stack);
    free(definition->record);
    free(definition);
}

void process_free(struct process *process) {
    graphs_free(&process->graphs);
    host_free(&process->host);
    history_free(&process->history);
    memory_free(&process->memory);
    kernels_free(&process->kernels);
    company_free(&process->company);
    order_free(&process->order);
    TABLE_FREE(process->names, definition_free);
    TABLE_FREE(process->stacks, definition_free);
    ARRAY_FREE(process->accesses);
    measurements_clear(&process->measured);
}
