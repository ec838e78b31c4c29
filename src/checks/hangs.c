// Says, when the time is up, which call each thread is in and what work it waits for.
#include <inttypes.h>

#include "checks/wording.h"

enum { CITED_WORK_MAX = 6, RECENT_PER_LANE = 3 };

extern const struct check hangs_check;

struct recent_work {
    struct operation *operations[RECENT_PER_LANE]; // the latest first
};

struct hangs {
    ARRAY(struct wait_record) blocked; // the calls that threads are in
    ARRAY(struct recent_work) recent;  // by lane
};

static void on_record(struct checks *checks, void *self, const struct record *record, const struct order_step *step) {
    struct hangs *state = self;
    (void)step;
    for (size_t i = 0; i < state->blocked.count; i++)
        if (state->blocked.items[i].call.thread == record_call(record)->thread)
            ARRAY_SWAP_OUT(state->blocked, i);
    if (record->type == RECORD_WAIT_BEGIN)
        ARRAY_PUSH(state->blocked, *(const struct wait_record *)record);
    checks_attend(checks, &hangs_check, state->blocked.count);
}

static void on_operation(struct checks *checks, void *self, struct operation *operation, const access_list *accesses) {
    struct hangs *state = self;
    (void)checks, (void)accesses;
    while (state->recent.count <= operation->timestamp.outer.lane)
        ARRAY_PUSH(state->recent, (struct recent_work){0});
    struct operation **recent = state->recent.items[operation->timestamp.outer.lane].operations;
    operation_release(recent[RECENT_PER_LANE - 1]);
    for (size_t age = RECENT_PER_LANE - 1; age > 0; age--)
        recent[age] = recent[age - 1];
    recent[0] = operation_keep(operation);
}

// A host function counts as learnt once it starts, though it may be the very thing that does not end.
static bool may_be_unfinished(const struct process *process, const struct operation *operation, size_t age) {
    return process_known(process, &operation->timestamp) < GRADE_PRACTICAL ||
           (operation->kind == OPERATION_HOST_FUNCTION && age == 0);
}

static bool is_in_awaited_stream(struct process *process, const struct wait_record *wait,
                                 const struct operation *work) {
    return wait->scope > WAIT_EVENT ||
           (wait->scope == WAIT_STREAM &&
            process_stream(process, &wait->call, wait->handle)->number == work->stream.number);
}

static void cite_awaited(struct checks *checks, const struct hangs *state, struct finding *finding,
                         const struct wait_record *wait) {
    struct process *process = checks->process;
    struct clock awaited = process_awaited(process, wait);
    size_t cited = 0;
    ARRAY_EACH (lane, state->recent) {
        for (size_t age = RECENT_PER_LANE; age-- > 0;) {
            const struct operation *work = lane->operations[age];
            if (work && may_be_unfinished(process, work, age) &&
                (clock_covers(&awaited, &work->timestamp) || is_in_awaited_stream(process, wait, work)) &&
                cited++ < CITED_WORK_MAX)
                cite_operation(checks, finding, "it waits for work queued", work, NULL);
        }
    }
    clock_release(&awaited);
}

static void cite_thread(struct checks *checks, const struct hangs *state, struct finding *finding,
                        const struct wait_record *wait) {
    const struct stream_label *stream =
        wait->scope == WAIT_STREAM ? process_stream(checks->process, &wait->call, wait->handle) : NULL;
    char *what = alloc_format("thread %" PRIu32 " is %s", wait->call.thread,
                              wait->call.flags & WAIT_QUERY ? "polling in vain" : "blocked");
    cite_call(checks, finding, what, &wait->call, stream);
    free(what);
    cite_awaited(checks, state, finding, wait);
}

static void add_related_findings(struct checks *checks, struct text *why) {
    HASH_EACH (other, checks->findings->table)
        if (other->process == checks->identity && other->severity > SEVERITY_NOTE && other->kind != FINDING_HANG &&
            other->kind != FINDING_PAGEABLE_ASYNC_COPY)
            text_add(why, "; %s %08" PRIx32 " may bear on it", finding_kind_names[other->kind], finding_id(other));
}

static void report(struct checks *checks, const struct hangs *state) {
    struct call_site sites = {0};
    ARRAY_EACH (wait, state->blocked) {
        struct call_site site = site_of_call(checks, &wait->call);
        sites.precise += site.users;
        sites.former += site.former;
    }
    struct finding *finding =
        checks_report(checks, key_of_sites(checks, "hang", sites, site_of_word(0)), FINDING_HANG, SEVERITY_ERROR);
    if (!finding)
        return;
    struct text message = {0}, why = {0};
    text_add(&message, "the time limit passed with ");
    text_add_count(&message, state->blocked.count, "thread", "threads");
    text_add(&message, " waiting for the GPU");
    finding->message = text_take(&message);
    ARRAY_EACH (wait, state->blocked)
        cite_thread(checks, state, finding, wait);
    text_add(&why, "%s",
             state->blocked.count ? "the latest work that each waits for is shown: it, or work before it, has not ended"
                                  : "the program was busy or blocked outside CUDA's waiting calls");
    add_related_findings(checks, &why);
    finding->why = text_take(&why);
    finding->fix = alloc_string("look for a kernel, host function or memory wait that depends on something queued "
                                "behind it, or raise --timeout if the program is only slow");
}

static void finish(struct checks *checks, void *self, bool timed_out) {
    struct hangs *state = self;
    if (timed_out)
        report(checks, state);
    ARRAY_EACH (lane, state->recent)
        for (size_t i = 0; i < RECENT_PER_LANE; i++)
            operation_release(lane->operations[i]);
    ARRAY_FREE(state->recent);
    ARRAY_FREE(state->blocked);
}

const struct check hangs_check = {sizeof(struct hangs),         .record_types = RECORD_TYPES(RECORD_WAIT_BEGIN),
                                  .hears_all_operations = true, .record = on_record,
                                  .operation = on_operation,    .finish = finish};
