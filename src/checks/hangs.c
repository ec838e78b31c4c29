// Says, when the time is up, which call each thread is in and what work it waits for.
#include <inttypes.h>

#include "checks/wording.h"

enum { CITED_WORK_MAX = 6 };

void hangs_record(struct checks *checks, const struct record *record) {
    for (size_t i = 0; i < checks->blocked.count; i++)
        if (checks->blocked.items[i].call.thread == record_call(record)->thread)
            ARRAY_SWAP_OUT(checks->blocked, i);
    if (record->type == RECORD_WAIT_BEGIN)
        ARRAY_PUSH(checks->blocked, *(const struct wait_record *)record);
}

void hangs_note(struct checks *checks, struct operation *operation) {
    while (checks->recent.count <= operation->mark.whole.lane)
        ARRAY_PUSH(checks->recent, (struct recent_work){0});
    struct operation **recent = checks->recent.items[operation->mark.whole.lane].operations;
    operation_release(recent[RECENT_PER_LANE - 1]);
    memmove(recent + 1, recent, (RECENT_PER_LANE - 1) * sizeof *recent);
    recent[0] = operation_keep(operation);
}

// A host function counts as learnt once it starts, though it may be the very thing that does not end.
static bool may_be_unfinished(const struct process *process, const struct operation *operation, size_t age) {
    return mark_known(&process->order.lanes, operation->mark) < GRADE_PRACTICAL ||
           (operation->kind == OPERATION_HOST_FUNCTION && age == 0);
}

static bool is_in_awaited_stream(struct process *process, const struct wait_record *wait,
                                 const struct operation *work) {
    return wait->scope > WAIT_EVENT ||
           (wait->scope == WAIT_STREAM &&
            order_stream(&process->order, &wait->call, wait->handle)->label.number == work->stream.number);
}

static void cite_awaited(struct checks *checks, struct finding *finding, const struct wait_record *wait) {
    struct process *process = &checks->process;
    struct clock awaited = {0};
    size_t cited = 0;
    order_wait_snapshot(&process->order, wait, &awaited);
    ARRAY_EACH (lane, checks->recent) {
        for (size_t age = RECENT_PER_LANE; age-- > 0;) {
            const struct operation *work = lane->operations[age];
            if (work && may_be_unfinished(process, work, age) &&
                (mark_covered(&awaited, work->mark) || is_in_awaited_stream(process, wait, work)) &&
                cited++ < CITED_WORK_MAX)
                cite_operation(checks, finding, "it waits for work queued", work, NULL);
        }
    }
    clock_free(&awaited);
}

static void cite_thread(struct checks *checks, struct finding *finding, const struct wait_record *wait) {
    const struct stream *stream =
        wait->scope == WAIT_STREAM ? order_stream(&checks->process.order, &wait->call, wait->handle) : NULL;
    char *what = alloc_format("thread %" PRIu32 " is %s", wait->call.thread,
                              wait->call.flags & WAIT_QUERY ? "polling in vain" : "blocked");
    cite_call(checks, finding, what, &wait->call, stream ? &stream->label : NULL);
    free(what);
    cite_awaited(checks, finding, wait);
}

static void add_related_findings(struct checks *checks, struct text *why) {
    HASH_EACH (other, checks->findings->table)
        if (other->process == checks->identity && other->severity > SEVERITY_NOTE && other->kind != FINDING_HANG &&
            other->kind != FINDING_PAGEABLE_ASYNC_COPY)
            text_add(why, "; %s %08" PRIx32 " may bear on it", finding_kind_names[other->kind], finding_id(other));
}

void hangs_report(struct checks *checks) {
    uint64_t sites = 0;
    ARRAY_EACH (wait, checks->blocked)
        sites += site_of_call(checks, &wait->call);
    struct finding *finding = checks_report(checks, finding_key("hang", sites, 0), FINDING_HANG, SEVERITY_ERROR, 1);
    if (!finding)
        return;
    struct text message = {0}, why = {0};
    text_add(&message, "the time limit passed with ");
    text_add_count(&message, checks->blocked.count, "thread", "threads");
    text_add(&message, " waiting for the GPU");
    finding->message = text_take(&message);
    ARRAY_EACH (wait, checks->blocked)
        cite_thread(checks, finding, wait);
    text_add(&why, "%s",
             checks->blocked.count
                 ? "the latest work that each waits for is shown: it, or work before it, has not ended"
                 : "the program was busy or blocked outside CUDA's waiting calls");
    add_related_findings(checks, &why);
    finding->why = text_take(&why);
    finding->fix = alloc_string("look for a kernel, host function or memory wait that depends on something queued "
                                "behind it, or raise --timeout if the program is only slow");
}

void hangs_discard(struct checks *checks) {
    ARRAY_EACH (lane, checks->recent)
        for (size_t i = 0; i < RECENT_PER_LANE; i++)
            operation_release(lane->operations[i]);
    ARRAY_FREE(checks->recent);
    ARRAY_FREE(checks->blocked);
}
