#include "model/work.h"

#include "model/library_calls.h"
#include "model/lifetimes.h"
#include "model/revision.h"
#include "order/transfers.h"

// A clock of at most this many lanes costs too little to ask whether it will be needed.
enum { SMALL_CLOCK = 8 };

static void add_operand(struct process *process, const struct transfer_record *transfer,
                        const struct operand_item *operand) {
    struct access *access = access_add(&process->accesses, &operand->region,
                                       operand->mode == ACCESS_READ ? ACCESS_READ : ACCESS_WRITE, EVIDENCE_API);
    // A graph's copy reads its source when the graph runs, and has no stream until then.
    if (transfer->stream)
        access->released = transfer_operand_released(transfer, operand);
    access->out_of_order = operand->flags & (OPERAND_READ_IN_CALL | OPERAND_READ_ANY_TIME);
    if ((!operand->array && operand->memory != MEMORY_PAGEABLE) || !access->region.width)
        space_resolve_last(process->space, &process->accesses);
    else
        access->allocation =
            operand->array ? space_array(process->space, operand->array) : space_unseen(process->space);
}

static struct operation *describe_transfer(struct process *process, const struct transfer_record *transfer) {
    const struct operand_item *operands = RECORD_ITEMS(transfer);
    uint32_t flags = transfer->call.flags;
    struct operation *operation =
        operation_create(flags & TRANSFER_FILL ? OPERATION_FILL : OPERATION_COPY, &transfer->call);
    operation->returns_early = !(flags & TRANSFER_ASYNC) && transfer_return(transfer).itself == GRADE_NONE;
    for (uint32_t i = 0; i < transfer->count; i++)
        add_operand(process, transfer, &operands[i]);
    const struct library_call_item *call = record_library_call(&transfer->head);
    if (call) {
        operation->library_call = call->serial;
        library_name_accesses(process, call);
    }
    return operation;
}

// No measurement shows reads of constants, or which side of a dependency wait an access is on.
static struct operation *describe_launch(struct process *process, const struct launch_record *launch,
                                         uint32_t module_copy, struct launch_knowledge *knowledge) {
    struct operation *operation = operation_create(OPERATION_KERNEL, &launch->call);
    const struct accesses_record *measured = process->measured.chosen;
    const struct library_call_item *call = record_library_call(&launch->head);
    if (call && !kernels_find(&process->kernels, launch->kernel)->code) {
        operation->library_call = call->serial;
        operation->kernel = library_launch_accesses(process, launch, module_copy, knowledge);
    } else {
        operation->kernel = recent_launches_accesses(process, launch, module_copy, knowledge);
        if (knowledge->missed && operation->kernel->closed)
            library_blame_call(process, operation, knowledge);
    }
    if (measured && operation->kernel->code)
        revise_in_hand(process, launch, operation, module_copy, knowledge);
    if (measured)
        measured_apply(measured, operation, process->space, process->coverage, &process->accesses, knowledge);
    operation_take_knowledge(operation, knowledge);
    return operation;
}

static struct operation *describe_value(struct process *process, const struct value_record *value) {
    bool waits = value->head.type == RECORD_VALUE_WAIT;
    struct region word = region_of_range(value->address, value->size);
    access_add(&process->accesses, &word, waits ? ACCESS_READ : ACCESS_WRITE, EVIDENCE_API)->signals = true;
    space_resolve_last(process->space, &process->accesses);
    return operation_create(waits ? OPERATION_VALUE_WAIT : OPERATION_VALUE_WRITE, &value->call);
}

struct operation *work_describe(struct process *process, const struct record *record, uint32_t module_copy,
                                struct launch_knowledge *knowledge) {
    process->accesses.count = 0;
    *knowledge = (struct launch_knowledge){0};
    switch (record->type) {
    case RECORD_LAUNCH:
        return describe_launch(process, (const struct launch_record *)record, module_copy, knowledge);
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

inline void work_place(struct process *process, struct operation *operation, const struct placement *placement) {
    const struct order_step *step = placement->step;
    operation->timestamp = step->timestamp;
    operation->stream = *step->stream;
    operation->run = graph_run_keep(placement->run);
    if (!process->waits.live)
        return;
    uint64_t followed = open_waits_followed(process, step->clock);
    // A call that has returned is not behind an unresolved wait that only overtaking work leads to.
    uint64_t overtaking = step->clock_at_start ? ~open_waits_followed(process, step->clock_at_start) : 0;
    OPEN_WAIT_EACH (wait, &process->waits, followed & overtaking)
        if (!wait->resolved)
            followed &= ~open_wait_bit(wait);
    followers_add(&process->waits.followers, operation, followed);
}

static void wait_on_memory(struct process *process, const struct record *record, const struct order_step *step) {
    const struct value_record *value = record->type == RECORD_VALUE_WAIT ? (const struct value_record *)record : NULL;
    ARRAY_EACH (access, process->accesses)
        if (value || access->polls) {
            open_waits_note_memory_wait(process, record_call(record), access, value, step);
            tables_forget_all(process);
        }
    if (value)
        process->accesses.count = 0;
}

// A stream keeps one lane for life.
static bool is_first_of_its_stream(struct process *process, const struct operation *operation) {
    uint32_t lane = operation->timestamp.outer.lane;
    while (process->counted_streams.count <= lane)
        ARRAY_PUSH(process->counted_streams, 0);
    bool is_first = process->counted_streams.items[lane] != operation->stream.number;
    process->counted_streams.items[lane] = operation->stream.number;
    return is_first;
}

// Returns whether it could hide a race with the CPU.
static bool count_blind_spot(struct process *process, struct blind_spot *missed) {
    bool is_exposed = false;
    ARRAY_EACH (access, process->accesses)
        is_exposed |= allocation_is_host_visible(access->allocation);
    missed->count++;
    missed->exposed += is_exposed;
    return is_exposed;
}

static void count(struct process *process, const struct operation *operation, const struct launch_knowledge *knowledge,
                  const struct clock *clock, bool is_deferred) {
    struct coverage *coverage = process->coverage;
    if (operation->kind > OPERATION_FILL)
        return;
    coverage->kernels += operation->kind == OPERATION_KERNEL;
    coverage->copies += operation->kind == OPERATION_COPY;
    coverage->fills += operation->kind == OPERATION_FILL;
    coverage->kernels_known += knowledge->exact;
    coverage->streams += is_first_of_its_stream(process, operation);
    bool is_exposed = knowledge->missed && count_blind_spot(process, knowledge->missed);
    if (!process->accesses.count && !operation->ranges_unknown)
        return;
    concurrency_add(process, operation, clock, is_deferred,
                    (struct unknown_launch){operation->kernel, knowledge->missed, is_exposed});
    coverage->unknown_unordered += process->concurrency.revealed.count;
    ARRAY_EACH (launch, process->concurrency.revealed) {
        if (!launch->missed)
            continue;
        launch->missed->exposed += !launch->was_exposed;
        process->observer->kernel_unordered(process->observer, launch->kernel);
    }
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

void work_tell_host(struct process *process, const struct operation *signaller, const struct clock *clock) {
    order_learn(process->model->order, clock, GRADE_POSSIBLE, &(struct witness){signaller->call, LEARNT_BY_FLAG});
}

// Keeps the flags' values, and notes what the CPU or another process could learn from the operation's writes.
static void note_writes(struct process *process, const struct record *record, const struct operation *operation,
                        const struct clock *clock) {
    struct model *model = process->model;
    const struct value_record *value = record->type == RECORD_VALUE_WRITE ? (const struct value_record *)record : NULL;
    ARRAY_EACH (access, process->accesses) {
        if (access->mode == ACCESS_READ)
            continue;
        if (value && access->certainty == CERTAINTY_EXACT)
            flags_note_value(&model->flags, model->order, operation, access, value->value);
        else
            flags_forget(&model->flags, access->allocation->backing, access_extent(access));
        if (access->signals || allocation_is_shared(access->allocation))
            open_waits_note_signal(&process->waits, operation->timestamp.own.lane, clock);
        if (value && allocation_is_host_visible(access->allocation))
            work_tell_host(process, operation, clock);
    }
}

// A kernel whose bytes are not all known may write any flag.
static void note_kernel_signals(struct process *process, const struct operation *operation,
                                const struct launch_knowledge *knowledge, const struct clock *clock) {
    if (knowledge->signals || knowledge->communicates || knowledge->missed)
        open_waits_note_signal(&process->waits, operation->timestamp.own.lane, clock);
    if (knowledge->communicates || (knowledge->signals && !knowledge->polls_known))
        sharing_note_exchange(process, operation);
    if (knowledge->missed)
        process->waits.unseen_writes = operation->timestamp.own.tick;
    if (knowledge->signals_host)
        work_tell_host(process, operation, clock);
}

static void touch_memory(struct process *process, const struct record *record, struct operation *operation,
                         const struct order_step *step, bool plain) {
    struct predecessors predecessors = {step->clock, step->overlapped, step->overlapped_count};
    bool batch = record->type == RECORD_TRANSFER && record_call(record)->flags & TRANSFER_BATCH;
    if (clock_size(step->clock) <= SMALL_CLOCK || needs_its_clock(process, operation))
        clock_assign(&operation->clock, step->clock);
    if (!plain)
        lifetimes_check_uses(process, operation, step->clock);
    const struct value_record *value = record->type == RECORD_VALUE_WRITE ? (const struct value_record *)record : NULL;
    if (process->waits.live)
        open_waits_note_writes(process, operation, &process->accesses, value, step->clock);
    PEER_EACH (peer, process)
        open_waits_note_writes(peer, operation, &process->accesses, value, step->clock);
    history_add(process->model->history, operation, &process->accesses, &predecessors, batch, &process->conflicts);
    process_report_conflicts(process, step->clock);
}

// A marker may signal a semaphore, or hand a resource back to a graphics API.
void work_order(struct process *process, const struct record *record, const struct order_step *step) {
    if (record->type == RECORD_EVENT_RECORD) {
        if (step->event->foreign)
            open_waits_note_signal(&process->waits, step->timestamp.own.lane, &step->event->clock);
        if (process->waits.live)
            open_waits_note_record(process, step->event);
        PEER_EACH (peer, process)
            open_waits_note_record(peer, step->event);
    } else if (record->type == RECORD_MARKER) {
        open_waits_note_signal(&process->waits, step->timestamp.own.lane, step->clock);
    } else if (step->stream && (record->type == RECORD_EVENT_WAIT || record->type == RECORD_FOREIGN_WAIT)) {
        if (!step->event || step->event->foreign)
            deferred_meet_foreign_wait(process, step->clock);
        open_waits_note_stream_wait(process, record_call(record), step);
    }
}

static bool was_seen_to_run(const struct process *process) {
    return process->measured.chosen && process->measured.chosen->count;
}

static void qualify_accesses(struct process *process, const struct placement *placement) {
    ARRAY_EACH (access, process->accesses) {
        if (placement->uncertain && !was_seen_to_run(process))
            access->certainty = CERTAINTY_GUESS;
        if (access->out_of_order && access->released == GRADE_NONE && access->allocation->kind == MEMORY_UNSEEN)
            process_blind_spot(process, BLIND_SPOT_LATE_PAGEABLE_SOURCE);
    }
}

// Most accesses concern nothing but the history: they are in order, and neither to a flag nor to memory that a stream
// allocates or that is gone.
static bool are_plain(const access_list *accesses) {
    ARRAY_EACH (access, *accesses) {
        const struct allocation *allocation = access->allocation;
        if (access->signals || access->polls || access->out_of_order || allocation->birth || allocation->death ||
            allocation->backing->flags || allocation_is_shared(allocation))
            return false;
    }
    return true;
}

// Returns whether it is deferred instead.
__attribute__((noinline)) static bool revise_or_defer(struct process *process, const struct launch_record *launch,
                                                      struct operation *operation, const struct placement *placement,
                                                      struct launch_knowledge *knowledge) {
    const struct order_step *step = placement->step;
    bool is_due = placement->needs_code || revision_is_due(process, launch, knowledge, step);
    if (is_due)
        revise_in_hand(process, launch, operation, step->stream->module_copy, knowledge);
    else
        knowledge->missed = NULL; // that remains to be seen
    return !is_due;
}

void work_run(struct process *process, const struct record *record, const struct placement *placement) {
    const struct order_step *step = placement->step;
    struct launch_knowledge knowledge;
    struct operation *operation = work_describe(process, record, step->stream->module_copy, &knowledge);
    if (!operation) {
        work_order(process, record, step);
        return;
    }
    const struct launch_record *launch = (const struct launch_record *)record;
    bool is_deferred = operation->kernel && operation->kernel->code && !process->measured.chosen &&
                       revise_or_defer(process, launch, operation, placement, &knowledge);
    if (deferred_has_any(&process->deferred) && !is_deferred)
        deferred_meet_work(process, operation, step);
    bool plain = !placement->uncertain && are_plain(&process->accesses);
    if (!plain) {
        qualify_accesses(process, placement);
        wait_on_memory(process, record, step);
    }
    work_place(process, operation, placement);
    count(process, operation, &knowledge, step->clock, is_deferred);
    if (is_deferred)
        deferred_add_launch(process, operation, launch, placement);
    else if (process->deferred.launches)
        deferred_add_follower(process, operation, step->clock);
    process->observer->operation(process->observer, operation, &process->accesses);

    if (operation->kind == OPERATION_HOST_FUNCTION) {
        host_queue_function(&process->host, ((const struct pair_record *)record)->object, &operation->timestamp);
    } else if (operation->kind == OPERATION_ALLOC || operation->kind == OPERATION_FREE) {
        lifetimes_run(process, (const struct memory_record *)record, operation, step->clock);
    } else {
        touch_memory(process, record, operation, step, plain);
        if (!plain)
            note_writes(process, record, operation, step->clock);
        note_kernel_signals(process, operation, &knowledge, step->clock);
        if (process->tables.count || knowledge.missed)
            tables_note_work(process, operation, knowledge.missed);
        if (process->pools.used_by_graphs)
            pools_note_work(process, operation, step->clock);
    }
    operation_release(operation);
}
