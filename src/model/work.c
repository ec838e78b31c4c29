#include "model/work.h"

#include "model/lifetimes.h"
#include "order/transfers.h"

// A copy this small may be setting a flag.
enum { FLAG_SIZE_MAX = 8 };

static struct access exact_access(struct region region, enum access_mode mode) {
    return (struct access){region, .argument = -1, .mode = mode, .evidence = EVIDENCE_API,
                           .certainty = CERTAINTY_EXACT};
}

static void add_operand(struct process *process, const struct transfer_record *transfer,
                        const struct operand_item *operand) {
    struct access access = exact_access(operand->region, operand->mode == ACCESS_READ ? ACCESS_READ : ACCESS_WRITE);
    // A graph's copy reads its source when the graph runs, and has no stream until then.
    if (transfer->stream)
        access.released = transfer_operand_released(transfer, operand);
    access.out_of_order = operand->flags & (OPERAND_READ_IN_CALL | OPERAND_READ_ANY_TIME);
    if (!operand->array && operand->memory != MEMORY_PAGEABLE) {
        memory_resolve(&process->memory, access, &process->accesses);
    } else if (region_normalise(&access.region) && access.region.width) {
        access.allocation = operand->array ? memory_array(&process->memory, operand->array) : &process->memory.unseen;
        ARRAY_PUSH(process->accesses, access);
    }
}

static struct operation *describe_transfer(struct process *process, const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    uint32_t flags = transfer->call.flags;
    struct operation *operation =
        operation_create(flags & TRANSFER_FILL ? OPERATION_FILL : OPERATION_COPY, &transfer->call);
    operation->returns_early = !(flags & TRANSFER_ASYNC) && transfer_return(transfer).itself == GRADE_NONE;
    for (uint32_t i = 0; i < transfer->count; i++)
        add_operand(process, transfer, &operands[i]);
    return operation;
}

static struct operation *describe_launch(struct process *process, const struct launch_record *launch, uint32_t device,
                                         struct launch_knowledge *knowledge) {
    struct operation *operation = operation_create(OPERATION_KERNEL, &launch->call);
    *knowledge =
        kernels_accesses(&process->kernels, &process->memory, process->coverage, launch, device, &process->accesses);
    operation->kernel = kernels_find(&process->kernels, launch->kernel);
    if (process->measured.chosen)
        measured_apply(process->measured.chosen, operation->kernel, &process->memory, process->coverage,
                       &process->accesses, knowledge);
    operation->unmeasured = knowledge->unmeasured;
    operation->signals = knowledge->signals;
    operation->ranges_unknown = !knowledge->exact;
    return operation;
}

static struct operation *describe_value(struct process *process, const struct value_record *value) {
    bool waits = value->head.type == RECORD_VALUE_WAIT;
    struct operation *operation = operation_create(waits ? OPERATION_VALUE_WAIT : OPERATION_VALUE_WRITE, &value->call);
    struct access access =
        exact_access(region_of_range(value->address, value->size), waits ? ACCESS_READ : ACCESS_WRITE);
    access.signals = true;
    operation->value = value->value;
    memory_resolve(&process->memory, access, &process->accesses);
    return operation;
}

struct operation *work_describe(struct process *process, const struct record *record, uint32_t device,
                                struct launch_knowledge *knowledge) {
    process->accesses.count = 0;
    switch (record->type) {
    case RECORD_LAUNCH:
        return describe_launch(process, (const struct launch_record *)record, device,
                               knowledge ? knowledge : &(struct launch_knowledge){0});
    case RECORD_TRANSFER:
        return describe_transfer(process, (const struct transfer_record *)record);
    case RECORD_VALUE_WAIT:
    case RECORD_VALUE_WRITE:
        return describe_value(process, (const struct value_record *)record);
    case RECORD_HOST_FUNCTION:
        return operation_create(OPERATION_HOST_FUNCTION, record_call(record));
    case RECORD_STREAM_ALLOC:
        return operation_create(OPERATION_ALLOC, record_call(record));
    case RECORD_STREAM_FREE:
        return operation_create(OPERATION_FREE, record_call(record));
    default:
        return NULL;
    }
}

void work_place(struct process *process, struct operation *operation, const struct placement *placement) {
    operation->mark = placement->mark;
    operation->stream = placement->stream->label;
    operation->run = placement->run;
    operation->gaps = gaps_followed(process, placement->clock);
}

void work_report_conflicts(struct process *process) {
    ARRAY_EACH (conflict, process->history.conflicts)
        process->observer->conflict(process->observer, conflict);
}

static struct gap gap_at(enum gap_kind kind, const struct call *call, const struct placement *placement) {
    return (struct gap){.kind = kind, .mark = placement->mark, .call = *call, .stream = placement->stream->label};
}

static void wait_for_stranger(struct process *process, const struct call *call, const struct placement *placement) {
    process_blind_spot(process, "wait for another process or API");
    gaps_open(process, gap_at(GAP_FOREIGN, call, placement), placement);
}

void work_note_event_wait(struct process *process, const struct call *call, const struct event *event,
                          const struct placement *placement) {
    if (event->foreign) {
        wait_for_stranger(process, call, placement);
    } else if (!event->recorded) {
        struct gap gap = gap_at(GAP_STREAM_WAIT, call, placement);
        gap.event = event->serial;
        gaps_open(process, gap, placement);
    }
}

static void wait_on_memory(struct process *process, const struct record *record, const struct placement *placement) {
    const struct value_record *value = record->type == RECORD_VALUE_WAIT ? (const struct value_record *)record : NULL;
    ARRAY_EACH (access, process->accesses) {
        if (!value && !access->polls)
            continue;
        struct gap gap = gap_at(value ? GAP_VALUE : GAP_POLL, record_call(record), placement);
        gap.flag_memory = access->allocation;
        gap.flag = access->region;
        if (access->open)
            gap.flag.width = UINT64_MAX - gap.flag.start;
        gap.value = value ? value->value : 0;
        gap.test = value ? value->test & VALUE_NOR : VALUE_AT_LEAST;
        gaps_open(process, gap, placement);
    }
    if (value)
        process->accesses.count = 0;
}

static void count(struct process *process, const struct operation *operation, const struct launch_knowledge *knowledge,
                  const struct placement *placement) {
    struct coverage *coverage = process->coverage;
    if (operation->kind > OPERATION_FILL)
        return;
    coverage->kernels += operation->kind == OPERATION_KERNEL;
    coverage->copies += operation->kind == OPERATION_COPY;
    coverage->fills += operation->kind == OPERATION_FILL;
    coverage->kernels_known += knowledge->exact;
    coverage->streams += !placement->stream->used;
    placement->stream->used = true;
    if (knowledge->missed)
        knowledge->missed->count++;
    if (process->accesses.count || operation->ranges_unknown)
        coverage->unknown_unordered +=
            company_add(&process->company, &process->order.lanes, operation, placement->clock);
}

// A later wait on memory may take it as its writer, or a host function that it follows may touch its bytes.
static bool needs_its_clock(const struct process *process, const struct operation *operation) {
    ARRAY_EACH (access, process->accesses) {
        bool may_set_flag = access->signals || (!access->open && access->region.width <= FLAG_SIZE_MAX);
        if ((access->mode != ACCESS_READ && may_set_flag) ||
            (process->host.functions.count && allocation_is_host_visible(access->allocation)))
            return true;
    }
    return operation->signals;
}

static bool writes_flag_for_host(const struct process *process, const struct operation *operation) {
    return operation->kind == OPERATION_VALUE_WRITE && process->accesses.count &&
           allocation_is_host_visible(process->accesses.items[0].allocation);
}

static void touch_memory(struct process *process, const struct record *record, struct operation *operation,
                         const struct placement *placement) {
    struct predecessors predecessors = {placement->clock, placement->overlapped, placement->overlapped_count};
    bool batch = record->type == RECORD_TRANSFER && record_call(record)->flags & TRANSFER_BATCH;
    if (needs_its_clock(process, operation))
        lanes_join(&process->order.lanes, &operation->clock, placement->clock);
    lifetimes_check_uses(process, operation, placement->clock);
    if (process->gaps.live)
        gaps_note_writes(process, operation, &process->accesses, placement->clock);
    history_add(&process->history, operation, &process->accesses, predecessors, batch);
    work_report_conflicts(process);
}

static bool was_seen_to_run(const struct process *process) {
    return process->measured.chosen && process->measured.chosen->count;
}

void work_run(struct process *process, const struct record *record, const struct placement *placement) {
    struct launch_knowledge knowledge = {0};
    if (record->type == RECORD_FOREIGN_WAIT)
        wait_for_stranger(process, record_call(record), placement);
    struct operation *operation = work_describe(process, record, placement->stream->label.device, &knowledge);
    if (!operation)
        return;
    ARRAY_EACH (access, process->accesses) {
        if (placement->uncertain && !was_seen_to_run(process))
            access->certainty = CERTAINTY_GUESS;
        if (access->out_of_order && access->released == GRADE_NONE && access->allocation == &process->memory.unseen)
            process_blind_spot(process, "pageable source that a batched copy may read after the call");
    }
    wait_on_memory(process, record, placement);
    work_place(process, operation, placement);
    count(process, operation, &knowledge, placement);
    process->observer->operation(process->observer, operation, &process->accesses);

    if (operation->kind == OPERATION_HOST_FUNCTION)
        host_queue_function(process, ((const struct pair_record *)record)->object, operation->mark);
    else if (operation->kind == OPERATION_ALLOC || operation->kind == OPERATION_FREE)
        lifetimes_run(process, (const struct memory_record *)record, operation, placement->clock);
    else
        touch_memory(process, record, operation, placement);
    if (knowledge.signals_host || writes_flag_for_host(process, operation))
        lanes_learn(&process->order.lanes, placement->clock, GRADE_POSSIBLE);
    operation_release(operation);
}
