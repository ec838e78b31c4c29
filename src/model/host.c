#include "model/host.h"

#include <fnmatch.h>

#include "model/lifetimes.h"

enum { FUNCTIONS_MAX = 4096 };

// It has a lane of its own, which the host learns when it ends.
struct lasting_access {
    uint64_t token;
    struct epoch last;
    struct operation *receive; // if its message may be short
    UT_hash_handle hh;
};

void host_queue_function(struct host *host, uint64_t token, const struct timestamp *timestamp) {
    ARRAY_EACH (function, host->functions) {
        if (function->token == token && !function->timestamp.own.tick) { // it started before its launch was recorded
            function->timestamp = *timestamp;
            return;
        }
    }
    if (host->functions.count >= FUNCTIONS_MAX)
        ARRAY_REMOVE(host->functions, 0);
    ARRAY_PUSH(host->functions, (struct host_function){.token = token, .timestamp = *timestamp});
}

static struct host_function *running_on(const struct host *host, uint32_t thread) {
    ARRAY_EACH (function, host->functions)
        if (function->thread == thread && thread)
            return function;
    return NULL;
}

static void start_function(struct process *process, const struct handle_record *record) {
    struct host *host = &process->host;
    struct host_function *previous = running_on(host, record->call.thread);
    uint64_t now = order_tick(process->model->order);
    if (previous)
        ARRAY_REMOVE(host->functions, previous - host->functions.items);
    ARRAY_EACH (function, host->functions) {
        if (function->token == record->handle && !function->thread) {
            function->thread = record->call.thread;
            function->start_tick = now;
            return;
        }
    }
    ARRAY_PUSH(host->functions,
               (struct host_function){record->handle, .thread = record->call.thread, .start_tick = now});
}

static bool was_queued_after_start(const struct operation *work, const struct host_function *function) {
    return function->thread && work->timestamp.own.tick > function->start_tick;
}

static bool follows_function(const struct operation *work, const struct host_function *function) {
    return function->timestamp.own.tick && clock_covers(&work->clock, &function->timestamp);
}

// Work queued after the function started need not have it in its clock, and gets the benefit of the doubt.
static bool waits_for_own_function(const struct host *host, const struct conflict *conflict) {
    const struct host_function *function = running_on(host, conflict->later.operation->call.thread);
    const struct operation *work = conflict->earlier.operation;
    return function && (was_queued_after_start(work, function) || follows_function(work, function));
}

// A function's end is not seen, so once it has started it is taken to hold back new work of its own stream alone.
static bool waits_for_any_function(const struct host *host, const struct operation *work) {
    ARRAY_EACH (function, host->functions)
        if (follows_function(work, function) &&
            (!was_queued_after_start(work, function) || work->timestamp.own.lane == function->timestamp.own.lane))
            return true;
    return false;
}

static void prolong(struct process *process, uint64_t token, struct operation *operation) {
    struct lasting_access *lasting = TABLE_FIND(process->host.lasting, token);
    if (!lasting) {
        lasting = NEW(struct lasting_access);
        lasting->token = token;
        TABLE_ADD(process->host.lasting, token, lasting);
    }
    lasting->last = order_prolong(process->model->order, lasting->last);
    operation->timestamp.own = operation->timestamp.outer = lasting->last;
    operation->awaits_message = operation->call.flags & HOST_ACCESS_AT_MOST && !lasting->receive;
    if (operation->awaits_message)
        lasting->receive = operation_keep(operation);
}

static void conclude(struct process *process, uint64_t token, const struct call *call, uint64_t message_end) {
    struct lasting_access *lasting = TABLE_FIND(process->host.lasting, token);
    if (!lasting)
        return;
    if (lasting->receive) {
        lasting->receive->awaits_message = false;
        lasting->receive->message_end = message_end;
        operation_release(lasting->receive);
    }
    order_conclude(process->model->order, lasting->last, call);
    HASH_DEL(process->host.lasting, lasting);
    free(lasting);
}

static void take_end(struct process *process, const struct handle_record *record) {
    bool is_short = record->head.size >= sizeof *record + sizeof(uint64_t);
    conclude(process, record->handle, &record->call, is_short ? *(const uint64_t *)RECORD_ITEMS(record) : 0);
}

// The whole stack counts: MPI may call through any library, or through a reduction of the program's.
bool host_stack_is_in_mpi(const struct stack *stack) {
    // Libraries of MPI, and the transports that have threads of their own.
    static const char *const modules[] = {"libmpi*",    "libopen-pal*", "mca_*",    "libuc[cmpst]*",
                                          "libfabric*", "libpsm*",      "libpami*", "libhcoll*"};
    ARRAY_EACH (frame, stack->frames)
        for (size_t i = 0; i < COUNT_OF(modules); i++)
            if (fnmatch(modules[i], frame->module, 0) == 0)
                return true;
    return false;
}

static bool is_queued_by_mpi(struct process *process, const struct operation *work) {
    return host_stack_is_in_mpi(work->run->number ? process_stack(process, work->run->call.stack, NULL)
                                                  : process_stack(process, work->call.stack, work->kernel));
}

static bool is_mpi_access(const struct operation *operation) {
    return operation->kind == OPERATION_HOST && operation->timestamp.own.tick;
}

bool host_meets_own_work(struct process *process, const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    return conflict->kind == CONFLICT_RACE && (is_mpi_access(earlier) || is_mpi_access(later)) &&
           is_queued_by_mpi(process, is_mpi_access(earlier) ? later : earlier);
}

static void resolve(struct process *process, const struct host_access_record *record) {
    process->accesses.count = 0;
    access_add(&process->accesses, &record->region, record->mode <= ACCESS_ATOMIC ? record->mode : ACCESS_WRITE,
               EVIDENCE_API);
    space_resolve_last(process->space, &process->accesses);
    // The host's own memory may have come to lie where device memory was.
    for (size_t i = process->accesses.count; i-- > 0;)
        if (process->accesses.items[i].allocation->death)
            ARRAY_SWAP_OUT(process->accesses, i);
    ARRAY_EACH (resolved, process->accesses)
        if (resolved->mode != ACCESS_READ)
            flags_forget(&process->model->flags, resolved->allocation->backing, access_extent(resolved));
}

static void take_access(struct process *process, const struct host_access_record *record) {
    const struct clock *known = order_thread_clock(process->order, record->call.thread);
    struct operation *operation = operation_create(OPERATION_HOST, &record->call);
    if (record->token)
        prolong(process, record->token, operation);
    resolve(process, record);
    for (size_t i = 0; process->deferred.launches && i < process->accesses.count; i++)
        deferred_meet_use(process, process->accesses.items[i].allocation, known, GRADE_GUARANTEED);
    followers_add(&process->waits.followers, operation, open_waits_followed(process, known));
    lifetimes_check_uses(process, operation, known);
    tables_note_work(process, operation, false);
    history_add(process->model->history, operation, &process->accesses, &(struct predecessors){.clock = known}, false,
                &process->conflicts);
    size_t kept = 0;
    ARRAY_EACH (conflict, process->conflicts) {
        conflict->behind_host_function = waits_for_any_function(&process->host, conflict->earlier.operation);
        if (waits_for_own_function(&process->host, conflict))
            operation_release(conflict->earlier.operation);
        else
            process->conflicts.items[kept++] = *conflict;
    }
    process->conflicts.count = kept;
    process_report_conflicts(process, known);
    operation_release(operation);
}

void host_take(struct process *process, const struct record *record) {
    if (record->type == RECORD_HOST_ACCESS)
        take_access(process, (const struct host_access_record *)record);
    else if (record->type == RECORD_HOST_ACCESS_END)
        take_end(process, (const struct handle_record *)record);
    else if (record->type == RECORD_HOST_FUNCTION_START)
        start_function(process, (const struct handle_record *)record);
}

void host_free(struct process *process) {
    ARRAY_FREE(process->host.functions);
    while (process->host.lasting)
        conclude(process, process->host.lasting->token, &(struct call){0}, 0);
}
