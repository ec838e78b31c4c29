#include "model/host.h"

#include "model/lifetimes.h"

enum { FUNCTIONS_MAX = 4096 };

// It has a lane of its own, which the host learns when it ends.
struct lasting_access {
    uint64_t token;
    struct point last;
    UT_hash_handle hh;
};

static void remove_function(struct host *host, struct host_function *function) {
    size_t after = (size_t)(host->functions.items + --host->functions.count - function);
    memmove(function, function + 1, after * sizeof *function);
}

void host_queue_function(struct process *process, uint64_t token, struct mark mark) {
    ARRAY_EACH (function, process->host.functions) {
        if (function->token == token && !function->mark.own.tick) { // it started before its launch was recorded
            function->mark = mark;
            return;
        }
    }
    if (process->host.functions.count >= FUNCTIONS_MAX)
        remove_function(&process->host, process->host.functions.items);
    ARRAY_PUSH(process->host.functions, (struct host_function){.token = token, .mark = mark});
}

static struct host_function *running_on(const struct host *host, uint32_t thread) {
    ARRAY_EACH (function, host->functions)
        if (function->thread == thread && thread)
            return function;
    return NULL;
}

static void start_function(struct process *process, const struct handle_record *record) {
    struct host_function *previous = running_on(&process->host, record->call.thread);
    if (previous)
        remove_function(&process->host, previous);
    ARRAY_EACH (function, process->host.functions) {
        if (function->token == record->handle && !function->thread) {
            function->thread = record->call.thread;
            function->start_tick = process->order.lanes.tick;
            return;
        }
    }
    ARRAY_PUSH(process->host.functions, (struct host_function){record->handle, .thread = record->call.thread,
                                                               .start_tick = process->order.lanes.tick});
}

// Work queued after the function started no longer has it in its clock, and gets the benefit of the doubt.
static bool waits_for_own_function(const struct host *host, const struct conflict *conflict) {
    const struct host_function *function = running_on(host, conflict->later.operation->call.thread);
    const struct operation *work = conflict->earlier.operation;
    return function && (work->mark.own.tick > function->start_tick || mark_covered(&work->clock, function->mark));
}

static bool waits_for_any_function(const struct host *host, const struct operation *work) {
    ARRAY_EACH (function, host->functions)
        if (function->mark.own.tick && mark_covered(&work->clock, function->mark))
            return true;
    return false;
}

static struct point advance_lasting(struct process *process, uint64_t token) {
    struct lasting_access *lasting = TABLE_FIND(process->host.lasting, token);
    if (!lasting) {
        lasting = NEW(struct lasting_access);
        lasting->token = token;
        lasting->last.lane = lanes_acquire(&process->order.lanes);
        TABLE_ADD(process->host.lasting, token, lasting);
    }
    return lasting->last = lanes_advance(&process->order.lanes, lasting->last.lane);
}

static void end_lasting(struct process *process, uint64_t token) {
    struct lasting_access *lasting = TABLE_FIND(process->host.lasting, token);
    if (!lasting)
        return;
    lanes_learn_point(&process->order.lanes, lasting->last);
    lanes_release(&process->order.lanes, lasting->last.lane);
    HASH_DEL(process->host.lasting, lasting);
    free(lasting);
}

static void take_access(struct process *process, const struct host_access_record *record) {
    const struct clock *known = order_thread_knows(&process->order, record->call.thread);
    struct operation *operation = operation_create(OPERATION_HOST, &record->call);
    if (record->token)
        operation->mark.own = operation->mark.whole = advance_lasting(process, record->token);
    operation->gaps = gaps_followed(process, known);
    process->accesses.count = 0;
    memory_resolve(&process->memory,
                   (struct access){record->region, .argument = -1,
                                   .mode = record->mode == ACCESS_READ ? ACCESS_READ : ACCESS_WRITE,
                                   .evidence = EVIDENCE_API, .certainty = CERTAINTY_EXACT},
                   &process->accesses);
    // The host's own memory may have come to lie where device memory was.
    for (size_t i = process->accesses.count; i-- > 0;)
        if (process->accesses.items[i].allocation->death)
            ARRAY_SWAP_OUT(process->accesses, i);
    lifetimes_check_uses(process, operation, known);
    history_add(&process->history, operation, &process->accesses, (struct predecessors){.clock = known}, false);
    ARRAY_EACH (conflict, process->history.conflicts) {
        conflict->behind_host_function = waits_for_any_function(&process->host, conflict->earlier.operation);
        if (!waits_for_own_function(&process->host, conflict))
            process->observer->conflict(process->observer, conflict);
    }
    operation_release(operation);
}

void host_take(struct process *process, const struct record *record) {
    if (record->type == RECORD_HOST_ACCESS)
        take_access(process, (const struct host_access_record *)record);
    else if (record->type == RECORD_HOST_ACCESS_END)
        end_lasting(process, record_handle(record));
    else if (record->type == RECORD_HOST_FUNCTION_START)
        start_function(process, (const struct handle_record *)record);
}

void host_free(struct host *host) {
    ARRAY_FREE(host->functions);
    TABLE_FREE(host->lasting, free);
}
