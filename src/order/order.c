// The way in: hands each record to its file, and answers questions about what the host knows.
#include <utlist.h>

#include "order/registry.h"

struct order *order_create(bool threads_apart) {
    struct order *order = NEW(struct order);
    order->threads_apart = threads_apart;
    lanes_init(&order->lanes);
    return order;
}

void order_free(struct order *order) {
    for (size_t i = 0; i < REVISIONS; i++)
        clock_release(&order->revisions[i].before);
    lanes_free(&order->lanes);
    free(order);
}

bool order_is_consistent(const struct order *order) {
    bool good = lanes_are_consistent(&order->lanes);
    const struct order_process *process;
    DL_FOREACH (order->processes, process)
        good = good && objects_are_consistent(process) && registry_is_consistent(process);
    return good;
}

struct order_process *order_add_process(struct order *order, unsigned number) {
    struct order_process *process = NEW(struct order_process);
    process->order = order;
    process->number = number;
    DL_APPEND(order->processes, process);
    return process;
}

void order_end_process(struct order_process *process) {
    struct clock all = {0};
    contexts_add_work(process, NULL, &all);
    order_learn(process->order, &all, GRADE_SETTLED, &(struct witness){.means = LEARNT_BY_END});
    clock_release(&all);
    registry_free(process);
    objects_free(process);
    waits_free(process);
    threads_free(process);
    host_functions_free(process);
    DL_DELETE(process->order->processes, process);
    free(process);
}

// NVTX gives no context, so a default stream is taken for the first one's.
static const struct stream_label *stream_named_by(struct order_process *process, const struct handle_record *record) {
    struct call call = record->call;
    if (!call.context && process->contexts)
        call.context = process->contexts->handle;
    return order_stream(process, &call, record->handle);
}

const struct order_step *order_begin(struct order_process *process, const struct record *record) {
    struct order_step *step = &process->step;
    // In parts: compilers clear a struct of this size with an instruction that is slow to start.
    memset(step, 0, offsetof(struct order_step, overlapped));
    memset(&step->overlapped, 0, sizeof *step - offsetof(struct order_step, overlapped));
    process->stream = NULL;
    if (record->type == RECORD_GRAPH_LAUNCH && record_call(record)->flags & GRAPH_LAUNCH_REFUSED) {
        step->exec = order_exec(process, ((const struct pair_record *)record)->object);
    } else if (record_is_work(record)) {
        edges_begin_work(process, record);
    } else if (record->type == RECORD_WAIT_BEGIN || record->type == RECORD_WAIT_END) {
        waits_begin(process, (const struct wait_record *)record);
    } else if (record->type == RECORD_EVENT || record->type == RECORD_EVENT_END) {
        const struct tracked_event *ended = event_ended_by(process, (const struct handle_record *)record);
        step->event = ended ? &ended->event : NULL;
    } else if (record->type == RECORD_STREAM_NAME) {
        step->stream = stream_named_by(process, (const struct handle_record *)record);
    } else {
        registry_take(process, record);
    }
    return step;
}

void order_finish(struct order_process *process, const struct record *record) {
    if (record->type == RECORD_TRANSFER)
        edges_finish_transfer(process, (const struct transfer_record *)record);
    else if (record->type == RECORD_GRAPH_LAUNCH)
        replay_finish(process);
    else if (record->type == RECORD_WAIT_END)
        waits_finish(process, (const struct wait_record *)record);
    else if (record->type == RECORD_HOST_FUNCTION_START)
        host_functions_start(process, (const struct handle_record *)record);
    else if (!record_is_work(record))
        objects_apply(process, record);
}

void order_join(const struct order *order, struct clock *clock, const struct clock *other) {
    lanes_join(&order->lanes, clock, other);
}

enum grade order_known(const struct order *order, const struct timestamp *timestamp) {
    enum grade own = lanes_known(&order->lanes, timestamp->own);
    enum grade outer =
        timestamp->outer.tick != timestamp->own.tick ? lanes_known(&order->lanes, timestamp->outer) : own;
    return own > outer ? own : outer;
}

enum grade order_known_of_all(const struct order *order, const struct clock *clock) {
    enum grade weakest = GRADE_SETTLED;
    for (size_t i = 0; i < clock_size(clock) && weakest != GRADE_NONE; i++) {
        enum grade known = lanes_known(&order->lanes, clock_epoch(clock, i));
        weakest = known < weakest ? known : weakest;
    }
    return weakest;
}

const struct witness *order_witness(const struct order *order, const struct timestamp *timestamp) {
    enum grade known = order_known(order, timestamp);
    struct epoch epoch = lanes_known(&order->lanes, timestamp->own) == known ? timestamp->own : timestamp->outer;
    return known == GRADE_NONE ? NULL : &order->lanes.witnesses[epoch.lane][known];
}

uint64_t order_knowledge_version(const struct order *order) {
    return order->lanes.knowledge_version;
}

void order_learn(struct order *order, const struct clock *clock, enum grade grade, const struct witness *witness) {
    lanes_learn(&order->lanes, clock, grade, witness);
}

uint64_t order_tick(struct order *order) {
    return ++order->lanes.tick;
}

struct epoch order_prolong(struct order *order, struct epoch previous) {
    return lanes_advance(&order->lanes,
                         previous.tick ? previous.lane : lanes_acquire(&order->lanes, &(struct clock){0}));
}

void order_conclude(struct order *order, struct epoch last, const struct call *call) {
    lanes_learn_epoch(&order->lanes, last, GRADE_SETTLED, &(struct witness){*call, LEARNT_BY_END});
    lanes_release(&order->lanes, last.lane);
}

size_t order_lane_count(const struct order *order) {
    return order->lanes.count - 1;
}
