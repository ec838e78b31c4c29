// The model's life, and the questions that it passes on.
#include <utlist.h>

#include "model/lifetimes.h"

struct model *model_create(bool threads_apart) {
    struct model *model = NEW(struct model);
    model->order = order_create(threads_apart);
    model->history = history_create(model->order);
    model->threads_apart = threads_apart;
    return model;
}

void model_read_machine_code(struct model *model, struct disassembler *disassembler) {
    model->emulation.disassembler = disassembler;
}

void model_free(struct model *model) {
    emulation_free(&model->emulation);
    history_free(model->history);
    order_free(model->order);
    ARRAY_FREE(model->members);
    ARRAY_FREE(model->shared.imports);
    free(model);
}

bool model_is_consistent(const struct model *model) {
    bool good = order_is_consistent(model->order) && history_is_consistent(model->history) &&
                flags_are_consistent(&model->flags);
    const struct process *process;
    DL_FOREACH (model->processes, process)
        good = good && space_is_consistent(process->space) && open_waits_are_consistent(&process->waits) &&
               concurrency_is_consistent(&process->concurrency) && deferred_is_consistent(&process->deferred);
    return good;
}

struct process *model_add_process(struct model *model, uint32_t id, struct observer *observer,
                                  struct coverage *coverage, struct frame_source frames) {
    struct process *process = NEW(struct process);
    process->model = model;
    process->observer = observer;
    process->coverage = coverage;
    process->names = alloc_copy(&(struct names){id, .frames = frames}, sizeof *process->names);
    members_add(&model->members, process);
    process->order = order_add_process(model->order, process->number);
    process->space = space_create();
    DL_APPEND(model->processes, process);
    return process;
}

static void count_blind_spots(struct process *process, enum blind_spot_kind kind, uint64_t count) {
    if (count)
        coverage_blind_spot(process->coverage, (struct blind_spot_cause){.kind = kind})->count += count;
}

void process_blind_spot(struct process *process, enum blind_spot_kind kind) {
    count_blind_spots(process, kind, 1);
}

void process_end(struct process *process) {
    open_waits_close_all(process);
    sharing_end_process(process);
    count_blind_spots(process, BLIND_SPOT_ADOPTED_STREAM, order_adopted_streams(process->order));
    count_blind_spots(process, BLIND_SPOT_FORGOTTEN_ACCESS, history_take_forgotten(process->model->history));
}

void process_free(struct process *process) {
    deferred_free(&process->deferred);
    host_free(process);
    order_end_process(process->order);
    lifetimes_forget_all(process);
    space_free(process->space);
    recent_launches_free(&process->recent_launches);
    tables_free(&process->tables);
    polls_free(&process->polls);
    pools_free(&process->pools);
    kernels_free(&process->kernels);
    open_waits_free(&process->waits);
    concurrency_free(&process->concurrency);
    members_remove(&process->model->members, process);
    ARRAY_FREE(process->stamped);
    measurements_clear(&process->measured);
    ARRAY_FREE(process->counted_streams);
    ARRAY_FREE(process->accesses);
    ARRAY_FREE(process->set_aside);
    ARRAY_FREE(process->conflicts);
    DL_DELETE(process->model->processes, process);
    free(process);
}

void process_assume_complete(struct process *process, const struct clock *clock) {
    order_learn(process->model->order, clock, GRADE_SETTLED, &(struct witness){.means = LEARNT_BY_ASSUMPTION});
}

enum grade process_known(const struct process *process, const struct timestamp *timestamp) {
    return order_known(process->model->order, timestamp);
}

const struct witness *process_witness(const struct process *process, const struct timestamp *timestamp) {
    return order_witness(process->model->order, timestamp);
}

bool process_thread_knows(const struct process *process, uint32_t thread, const struct timestamp *timestamp) {
    return order_thread_knows(process->order, thread, timestamp);
}

uint64_t process_knowledge_version(const struct process *process) {
    return order_knowledge_version(process->model->order);
}

struct clock process_awaited(const struct process *process, const struct wait_record *wait) {
    return order_awaited(process->order, wait);
}

const struct kernel *process_kernel_of(struct process *process, const struct record *record) {
    const struct node_record *node = (const struct node_record *)record;
    if (record->type == RECORD_NODE && node->count)
        record = RECORD_ITEMS(node);
    return record->type == RECORD_LAUNCH
               ? kernels_find(&process->kernels, ((const struct launch_record *)record)->kernel)
               : NULL;
}

const struct stream_label *process_stream(const struct process *process, const struct call *call, uint64_t handle) {
    return order_stream(process->order, call, handle);
}

const struct stream_label *process_created_stream(const struct process *process, uint64_t handle) {
    return order_created_stream(process->order, handle);
}

bool process_stream_would_follow(const struct process *process, uint64_t handle, const struct timestamp *timestamp) {
    return order_stream_would_follow(process->order, handle, timestamp);
}

const struct allocation *process_allocation_at(const struct process *process, uint64_t address) {
    const struct allocation *block = space_block_at(process->space, address);
    return block ? block : space_at(process->space, address);
}
