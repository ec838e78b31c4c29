// A codelet's contract with its runtime. A synchronous one has waited for all that it queued when it returns;
// an asynchronous one has joined all of it into the worker's stream, for which the runtime waits.
#include <inttypes.h>

#include "checks/wording.h"
#include "trace/schema.h"

extern const struct check codelets_check;

struct queued_work {
    struct operation *operation;
    struct clock clock; // of the call that queued it
};

struct codelet_scope {
    struct codelet_record *entry;
    ARRAY(struct queued_work) latest; // on each stream
    unsigned depth;         // a codelet that another calls, itself included, leaves the waiting to the outermost
    struct call final_wait; // a wait with no work queued after it; its name is 0 if there is none
};

struct codelets {
    ARRAY(struct codelet_scope) scopes;
};

static struct codelet_scope *scope_of(struct codelets *state, uint32_t thread) {
    ARRAY_EACH (scope, state->scopes)
        if (scope->entry->call.thread == thread)
            return scope;
    return NULL;
}

static void on_operation(struct checks *checks, void *state, struct operation *operation, const access_list *accesses) {
    (void)checks, (void)accesses;
    bool does_work = operation->kind <= OPERATION_HOST_FUNCTION;
    struct codelet_scope *scope = does_work ? scope_of(state, submitting_call(operation)->thread) : NULL;
    if (!scope)
        return;
    scope->final_wait.name = 0;
    operation_keep(operation);
    ARRAY_EACH (latest, scope->latest) {
        if (latest->operation->timestamp.outer.lane == operation->timestamp.outer.lane) {
            operation_release(latest->operation);
            latest->operation = operation;
            return;
        }
    }
    ARRAY_PUSH(scope->latest, (struct queued_work){.operation = operation});
}

static void add_codelet_name(struct text *text, const struct codelet_record *entry) {
    struct strings strings = record_strings(&entry->head);
    const char *codelet = strings_next(&strings), *task = strings_next(&strings);
    text_add(text, "%s%s", *codelet ? "codelet " : "a codelet", codelet);
    if (*task && strcmp(task, codelet) != 0)
        text_add(text, " (task %s)", task);
    else if (entry->task)
        text_add(text, " (task %" PRIu64 ")", entry->task);
}

static void cite_codelet(struct checks *checks, struct finding *finding, const struct codelet_record *entry) {
    struct text role = {0};
    text_add(&role, "in ");
    add_codelet_name(&role, entry);
    ARRAY_PUSH(finding->citations,
               (struct citation){.role = text_take(&role),
                                 .call = alloc_string("codelet"),
                                 .stack = stack_keep(process_stack(checks->process, entry->call.stack, NULL))});
}

// Only the function itself counts: its callers are the runtime's.
static struct call_site site_of_codelet(struct checks *checks, const struct codelet_record *entry) {
    const struct frame *top = stack_top(process_stack(checks->process, entry->call.stack, NULL));
    return site_of_word(hash_string(0, top ? top->function : ""));
}

static char *fix_for(struct checks *checks, const struct codelet_record *entry, const struct operation *pending,
                     const struct stream_label *worker) {
    struct phrase stream = phrase_stream(checks->process, pending->stream);
    if (entry->call.flags & CODELET_ASYNCHRONOUS)
        return alloc_format("queue the work on starpu_cuda_get_local_stream(), or record an event on %s and make "
                            "that stream wait for it; or synchronise %s before returning",
                            stream.text, stream.text);
    if (!(entry->call.flags & CODELET_OF_STARPU))
        return alloc_format("synchronise %s before returning", stream.text);
    bool on_worker = worker && worker->number == pending->stream.number;
    return alloc_format("call cudaStreamSynchronize(%s) before returning, or %sset STARPU_CUDA_ASYNC in the codelet's "
                        "cuda_flags. STARPU_CUDA_ASYNC is always defined, so #ifndef on it removes a wait for good",
                        on_worker ? "starpu_cuda_get_local_stream()" : "the work's stream",
                        on_worker ? "" : "queue the work on starpu_cuda_get_local_stream() and ");
}

static void report_pending(struct checks *checks, const struct codelet_record *entry, const struct operation *pending,
                           const struct stream_label *worker, enum severity severity) {
    uint64_t key = key_of_sites(checks, "codelet-unsynchronized", site_of_codelet(checks, entry),
                                site_of_operation(checks, pending));
    struct finding *finding = checks_report(checks, key, FINDING_CODELET_UNSYNCHRONIZED, severity);
    if (!finding)
        return;
    struct text message = {0}, why = {0};
    add_codelet_name(&message, entry);
    text_add(&message, " returns while %s that it queued may still be running", phrase_noun(checks, pending).text);
    finding->message = text_take(&message);
    cite_operation(checks, finding, "left pending", pending, NULL);
    cite_codelet(checks, finding, entry);
    text_add(&why, "%s",
             entry->call.flags & CODELET_ASYNCHRONOUS
                 ? "the runtime waits only for the worker's stream, which does not wait for this work"
                 : "the runtime takes the return to mean that the work is done, and hands its data on");
    const char *doubt = severity == SEVERITY_NOTE
                            ? "A call that blocks on today's drivers waits for it, but CUDA does not promise that"
                        : severity == SEVERITY_WARNING ? "The work sets a flag: if the codelet polls it, all is well"
                                                       : NULL;
    set_why(finding, &why, doubt, SHORTFALL_NONE);
    finding->fix = fix_for(checks, entry, pending, worker);
}

static void report_needless_wait(struct checks *checks, const struct codelet_scope *scope) {
    uint64_t key = key_of_sites(checks, "codelet-needless-sync", site_of_codelet(checks, scope->entry),
                                site_of_call(checks, &scope->final_wait));
    struct finding *finding = checks_report(checks, key, FINDING_CODELET_NEEDLESS_SYNC, SEVERITY_NOTE);
    if (!finding)
        return;
    struct text message = {0};
    add_codelet_name(&message, scope->entry);
    text_add(&message, " is asynchronous, but waits for its work anyway");
    finding->message = text_take(&message);
    cite_call(checks, finding, "waited for", &scope->final_wait, NULL);
    cite_codelet(checks, finding, scope->entry);
    finding->why =
        alloc_string("the runtime waits for the worker's stream itself, and could start other tasks meanwhile");
    finding->fix = alloc_format("remove the wait at %s, unless the codelet needs the result on the host",
                                phrase_place(checks, finding, &scope->final_wait).text);
}

static bool is_left_pending(struct checks *checks, const struct codelet_record *entry, const struct operation *work) {
    return process_known(checks->process, &work->timestamp) < GRADE_GUARANTEED &&
           !(entry->call.flags & CODELET_ASYNCHRONOUS &&
             process_stream_would_follow(checks->process, entry->stream, &work->timestamp));
}

static void judge(struct checks *checks, struct codelet_scope *scope) {
    static const enum severity severities[] = {SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE};
    const struct codelet_record *entry = scope->entry;
    bool asynchronous = entry->call.flags & CODELET_ASYNCHRONOUS;
    const struct stream_label *worker = process_created_stream(checks->process, entry->stream);
    if (asynchronous && !worker && scope->latest.count) {
        coverage_tell_blind_spot(checks->coverage, "asynchronous codelet whose worker's stream is unknown");
        return;
    }
    ARRAY_EACH (latest, scope->latest) {
        enum grade known = process_known(checks->process, &latest->operation->timestamp);
        bool pending = is_left_pending(checks, entry, latest->operation);
        if (pending)
            report_pending(checks, entry, latest->operation, worker, severities[known]);
        if (!pending || known != GRADE_NONE)
            clock_release(&latest->clock);
    }
    // The races that follow an error are this same bug.
    ARRAY_EACH (latest, scope->latest)
        process_assume_complete(checks->process, &latest->clock);
    if (asynchronous && scope->final_wait.name)
        report_needless_wait(checks, scope);
}

static void close_scope(struct codelets *state, struct codelet_scope *scope) {
    ARRAY_EACH (latest, scope->latest) {
        operation_release(latest->operation);
        clock_release(&latest->clock);
    }
    ARRAY_FREE(scope->latest);
    free(scope->entry);
    ARRAY_SWAP_OUT(state->scopes, scope - state->scopes.items);
}

static void note_clock(struct codelet_scope *scope, const struct order_step *step) {
    ARRAY_EACH (latest, scope->latest)
        if (latest->operation->timestamp.outer.tick == step->timestamp.outer.tick)
            clock_assign(&latest->clock, step->clock);
}

static void on_record(struct checks *checks, void *self, const struct record *record, const struct order_step *step) {
    struct codelets *state = self;
    const struct call *call = record_call(record);
    struct codelet_scope *scope = scope_of(state, call->thread);
    if (!scope) {
        if (record->type == RECORD_CODELET_ENTER)
            ARRAY_PUSH(state->scopes, (struct codelet_scope){.entry = alloc_copy(record, record->size), .depth = 1});
    } else if (record_is_work(record)) {
        note_clock(scope, step);
    } else if (record->type == RECORD_CODELET_ENTER) {
        scope->depth++;
    } else if (record->type == RECORD_CODELET_LEAVE && --scope->depth == 0) {
        judge(checks, scope);
        close_scope(state, scope);
    } else if (record->type == RECORD_WAIT_END && !call->flags && scope->latest.count) {
        scope->final_wait = *call;
    }
    checks_attend(checks, &codelets_check, state->scopes.count);
}

static void finish(struct checks *checks, void *self, bool timed_out) {
    struct codelets *state = self;
    (void)checks, (void)timed_out;
    while (state->scopes.count)
        close_scope(state, state->scopes.items);
    ARRAY_FREE(state->scopes);
}

const struct check codelets_check = {sizeof(struct codelets), .record_types = RECORD_TYPES(RECORD_CODELET_ENTER),
                                     .record = on_record, .operation = on_operation, .finish = finish};
