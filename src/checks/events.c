// Events that were waited for, or asked about, before their record.
#include "checks/wording.h"

static struct finding *report(struct checks *checks, const struct gap *gap, struct verdict verdict) {
    uint64_t key =
        finding_key("unrecorded-event", site_of_call(checks, &gap->call), site_of_call(checks, &gap->resolver));
    struct finding *finding = checks_report(checks, key, FINDING_UNRECORDED_EVENT, verdict.severity, verdict.count);
    if (!finding)
        return NULL;
    bool threads = gap->call.thread != gap->resolver.thread;
    struct text why = {0};
    cite_call(checks, finding,
              gap->call.flags & WAIT_QUERY && gap->kind == GAP_HOST_WAIT ? "asked about" : "waited for", &gap->call,
              &gap->stream);
    cite_call(checks, finding, threads ? "recorded only later, in another thread," : "recorded only later",
              &gap->resolver, &gap->resolver_stream);
    text_add(&why, "an event that has no record yet counts as complete, so %s %s", phrase_call(checks, &gap->call).text,
             gap->kind == GAP_HOST_WAIT ? "succeeded at once" : "ordered nothing");
    set_why(finding, &why, verdict);
    finding->fix =
        alloc_format("make the record at %s happen before the call at %s%s",
                     phrase_place(checks, finding, &gap->resolver).text, phrase_place(checks, finding, &gap->call).text,
                     threads ? ": hand the event to the other thread only once it is recorded" : "");
    return finding;
}

void events_report_race(struct checks *checks, const struct conflict *conflict, struct gap *gap,
                        struct verdict verdict) {
    gap->blamed = true;
    struct finding *finding = report(checks, gap, verdict);
    if (!finding)
        return;
    finding->message = alloc_format("an event is used before its record, so %s races with %s",
                                    phrase_noun(checks, conflict->later.operation).text,
                                    phrase_other(checks, conflict->earlier.operation, conflict->later.operation).text);
    cite_race(checks, finding, conflict);
    finding->primary = 0;
    draw_race(
        checks, finding, conflict,
        &(struct event_pair){gap->stream.number, gap->resolver_stream.number, gap->call, .record = gap->resolver});
}

// With no race behind it, only the host's question about another thread's event is suspect.
void events_gap_closing(struct checks *checks, const struct gap *gap) {
    if (gap->kind != GAP_HOST_WAIT || !gap->resolved || gap->blamed || gap->resolver.thread == gap->call.thread)
        return;
    struct finding *finding = report(checks, gap, (struct verdict){SEVERITY_WARNING, .count = 1});
    if (finding)
        finding->message = alloc_string("a thread is told that an event is complete before another thread records it");
}
