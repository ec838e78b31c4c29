// Hands each of a process's records to the file that deals with it.
#include "model/graphs.h"
#include "model/lifetimes.h"
#include "model/work.h"
#include "trace/schema.h"

static void report(struct process *process, struct conflict *conflicts, size_t count, const struct clock *clock) {
    if (process->deferred.launches)
        deferred_meet_conflicts(process, conflicts, count);
    for (size_t i = 0; process->sharing.is_joined && i < count; i++)
        conflicts[i].behind_exchange = sharing_may_order(process, &conflicts[i], clock);
    process->observer->conflicts(process->observer, conflicts, count, clock);
}

static bool is_excused(struct process *process, const struct conflict *conflict) {
    return polls_order(process, conflict) || host_meets_own_work(process, conflict);
}

void process_report_conflict(struct process *process, const struct conflict *conflict, const struct clock *clock) {
    struct conflict copy = *conflict;
    if (!is_excused(process, conflict))
        report(process, &copy, 1, clock);
}

void process_report_conflicts(struct process *process, const struct clock *clock) {
    size_t kept = 0;
    ARRAY_EACH (conflict, process->conflicts) {
        if (is_excused(process, conflict))
            operation_release(conflict->earlier.operation);
        else if (conflict != &process->conflicts.items[kept++])
            process->conflicts.items[kept - 1] = *conflict;
    }
    process->conflicts.count = kept;
    if (!process->conflicts.count)
        return;
    report(process, process->conflicts.items, process->conflicts.count, clock);
    ARRAY_EACH (conflict, process->conflicts)
        operation_release(conflict->earlier.operation);
    process->conflicts.count = 0;
}

bool process_is_librarys_stream(struct process *process, uint32_t creation_stack) {
    return creation_stack && process_stack(process, creation_stack, NULL)->closed_caller;
}

static void take_work(struct process *process, const struct record *record, const struct order_step *step) {
    process->now = record_call(record)->ended;
    if (record->type == RECORD_GRAPH_LAUNCH) {
        graphs_launch(process, (const struct pair_record *)record, step);
        return;
    }
    if (record->type == RECORD_LAUNCH) {
        measurements_choose(&process->measured, record_call(record), 0);
        process->tables.launch_in_hand = record_call(record)->began;
    }
    if (!step->event)
        work_run(process, record, &(struct placement){step, .run = &no_graph_run});
    else if (process->waits.live || process->sharing.is_joined || step->event->foreign || !step->event->recorded)
        work_order(process, record, step);
    if (process->tables.for_launches.count)
        tables_end_launch(process);
}

__attribute__((noinline)) static void take_other(struct process *process, const struct record *record,
                                                 const struct order_step *step) {
    switch (record->type) {
    case RECORD_NAME:
    case RECORD_FRAMES:
    case RECORD_STREAM_NAME:
        names_take(process->names, record, step);
        break;
    case RECORD_BLIND_SPOT:
        coverage_tell_blind_spot(process->coverage, record_string(record));
        break;
    case RECORD_KERNEL:
        kernels_define(&process->kernels, (const struct kernel_record *)record);
        recent_launches_forget(&process->recent_launches);
        break;
    case RECORD_KERNEL_CODE:
        kernels_attach_code(&process->kernels, process->coverage, (const struct kernel_code_record *)record);
        recent_launches_forget(&process->recent_launches);
        break;
    case RECORD_MACHINE_CODE:
        emulation_attach_code(&process->model->emulation,
                              kernels_find(&process->kernels, ((const struct machine_code_record *)record)->kernel),
                              (const struct machine_code_record *)record);
        break;
    case RECORD_TENSOR_MAP:
        tensor_maps_take(&process->kernels.tensor_maps, (const struct tensor_map_record *)record);
        break;
    case RECORD_POINTERS:
        tables_take(process, (const struct pointers_record *)record);
        break;
    case RECORD_SHARING:
        sharing_take(process, (const struct sharing_record *)record);
        break;
    case RECORD_ACCESSES:
        measurements_add(&process->measured, (const struct accesses_record *)record);
        break;
    case RECORD_EVENT:
    case RECORD_EVENT_END:
        if (step->event)
            open_waits_note_event_end(process, step->event);
        break;
    case RECORD_WAIT_BEGIN:
    case RECORD_WAIT_END:
        if (step->event)
            open_waits_note_host_wait(process, record_call(record), step->event);
        break;
    default:
        lifetimes_take(process, record);
        pools_take(process, record);
        host_take(process, record);
        graphs_take(process, record, step);
    }
}

void process_take(struct process *process, const struct record *record) {
    struct wait_record inert;
    if (process->number)
        record = members_stamp(process, record);
    if (record->type == RECORD_WAIT_END)
        record = polls_take(process, record, &inert);
    const struct order_step *step = order_begin(process->order, record);
    if (record_is_work(record))
        take_work(process, record, step);
    else
        take_other(process, record, step);
    if ((process->measured.by_node || process->measured.chosen) && record->type != RECORD_ACCESSES)
        measurements_clear(&process->measured);
    process->observer->record(process->observer, record, step);
    order_finish(process->order, record);
    if (process->waits.live)
        open_waits_retire(process);
    if (clock_size(&process->sharing.exchanges))
        sharing_retire_exchanges(process);
}
