// Events that were waited for, or asked about, before their record.
#include "checks/wording.h"

struct events {
    uint64_t blamed; // a bit for the slot of each open wait that a finding names
};

static struct finding *report(struct checks *checks, const struct open_wait *wait, const struct verdict *verdict) {
    uint64_t key = key_of_sites(checks, "unrecorded-event", site_of_call(checks, &wait->call),
                                site_of_call(checks, &wait->resolver));
    struct finding *finding = checks_report_verdict(checks, key, FINDING_UNRECORDED_EVENT, verdict);
    if (!finding)
        return NULL;
    const char *other = call_process(&wait->call) != call_process(&wait->resolver) ? "process"
                        : wait->call.thread != wait->resolver.thread               ? "thread"
                                                                                   : NULL;
    char *role =
        other ? alloc_format("recorded only later, in another %s,", other) : alloc_string("recorded only later");
    char *how =
        other ? alloc_format(": hand the event to the other %s only once it is recorded", other) : alloc_string("");
    struct text why = {0};
    cite_call(checks, finding,
              wait->call.flags & WAIT_QUERY && wait->kind == OPEN_HOST_WAIT ? "asked about" : "waited for", &wait->call,
              &wait->stream);
    cite_call(checks, finding, role, &wait->resolver, &wait->resolver_stream);
    text_add(&why, "an event that has no record yet counts as complete, so %s %s",
             phrase_call(checks, &wait->call).text,
             wait->kind == OPEN_HOST_WAIT ? "succeeded at once" : "ordered nothing");
    set_why(finding, &why, verdict->doubt, verdict->unmeasured);
    finding->fix = alloc_format("make the record at %s happen before the call at %s%s",
                                phrase_place(checks, finding, &wait->resolver).text,
                                phrase_place(checks, finding, &wait->call).text, how);
    free(role);
    free(how);
    return finding;
}

static void report_race(struct checks *checks, void *self, const struct verdict *verdict) {
    struct events *state = self;
    const struct conflict *conflict = verdict->conflict;
    const struct open_wait *wait = verdict->cause;
    if (!wait)
        return;
    if (call_process(&wait->call) == process_number(checks->process))
        state->blamed |= 1ULL << wait->slot;
    struct finding *finding = report(checks, wait, verdict);
    if (!finding)
        return;
    finding->message = alloc_format("an event is used before its record, so %s races with %s",
                                    phrase_noun(checks, conflict->later.operation).text,
                                    phrase_other(checks, conflict->earlier.operation, conflict->later.operation).text);
    cite_race(checks, finding, conflict);
    finding->primary = 0;
    draw_race(checks, finding, conflict,
              &(struct event_pair){wait->stream, wait->resolver_stream, wait->call, .record = wait->resolver});
}

// With no race behind it, only the host's question about another thread's event is suspect.
static void on_wait_changed(struct checks *checks, void *self, const struct open_wait *wait) {
    struct events *state = self;
    if (!wait->closing)
        return;
    bool blamed = state->blamed >> wait->slot & 1;
    state->blamed &= ~(1ULL << wait->slot);
    if (wait->kind != OPEN_HOST_WAIT || !wait->resolved || blamed || wait->resolver.thread == wait->call.thread)
        return;
    struct finding *finding = report(checks, wait, &(struct verdict){.count = 1, .severity = SEVERITY_WARNING});
    if (finding)
        finding->message = alloc_string("a thread is told that an event is complete before another thread records it");
}

const struct check events_check = {sizeof(struct events), .wait_changed = on_wait_changed, .verdict = report_race};
