// Races: between streams, with the host, inside a graph and between its launches.
#include "checks/libraries.h"
#include "checks/pools.h"
#include "checks/remedies.h"

enum { REMEMBERED_WAITS = 1024 };

struct races {
    struct event_pair *waits; // the latest of one stream for another, by hash; they explain why a wait fell short
};

static struct event_pair *wait_slot(struct races *state, struct stream_label waiter, struct stream_label source) {
    if (!state->waits)
        state->waits = alloc_zeroed(REMEMBERED_WAITS * sizeof *state->waits);
    return &state->waits[(hash_word(hash_word(0, waiter.number), source.number) >> 32) % REMEMBERED_WAITS];
}

static void note_wait(struct checks *checks, void *state, const struct record *record, const struct order_step *step) {
    (void)checks;
    if (!step->stream || !step->event->recorded)
        return;
    struct stream_label waiter = *step->stream, source = step->event->stream;
    *wait_slot(state, waiter, source) =
        (struct event_pair){waiter, source, *record_call(record), step->event->call, step->event->tick};
}

static const struct event_pair *wait_of(struct races *state, const struct operation *waiter,
                                        const struct operation *source) {
    const struct event_pair *wait = wait_slot(state, waiter->stream, source->stream);
    return stream_is_same(wait->waiter, waiter->stream) && stream_is_same(wait->recorder, source->stream) ? wait : NULL;
}

// The wait that a reader would think orders the two, if there is one.
static const struct event_pair *wait_between(struct races *state, const struct operation *earlier,
                                             const struct operation *later) {
    if (!earlier->stream.number || !later->stream.number || stream_is_same(earlier->stream, later->stream))
        return NULL;
    const struct event_pair *forward = wait_of(state, later, earlier);
    return forward && forward->record_tick < earlier->timestamp.own.tick ? forward : wait_of(state, earlier, later);
}

static enum finding_kind kind_of(const struct conflict *conflict, bool relaunched) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    if (earlier->kind == OPERATION_HOST || later->kind == OPERATION_HOST)
        return FINDING_HOST_RACE;
    if (operation_same_run(earlier, later))
        return FINDING_STREAM_RACE;
    bool twins = earlier->run->number && later->run->number && earlier->run->graph == later->run->graph;
    bool refilled = conflict->earlier.access.mode == ACCESS_READ && (earlier->run->number > 1 || relaunched);
    return twins || refilled || later->run->number > 1 ? FINDING_GRAPH_RELAUNCH : FINDING_STREAM_RACE;
}

static char *message_of(struct checks *checks, const struct conflict *conflict) {
    const struct operation_access *earlier = &conflict->earlier, *later = &conflict->later;
    uint64_t size = shared_size(conflict);
    bool unsure = earlier->access.direction_unknown || later->access.direction_unknown;
    const char *does = later->access.direction_unknown       ? "use"
                       : later->access.mode == ACCESS_READ   ? "read"
                       : later->access.mode == ACCESS_ATOMIC ? "update"
                                                             : "overwrite";
    const char *doing = unsure ? "using" : earlier->access.mode == ACCESS_READ ? "reading" : "writing";
    return alloc_format("%s may %s %s that %s is still %s", phrase_noun(checks, later->operation).text, does,
                        size ? phrase_size(size).text : "memory",
                        phrase_other(checks, earlier->operation, later->operation).text, doing);
}

static void explain_streams(struct checks *checks, const struct finding *finding, const struct operation *earlier,
                            const struct operation *later, const struct event_pair *wait, struct text *why) {
    struct phrase first = phrase_stream(checks->process, earlier->stream),
                  second = phrase_stream(checks->process, later->stream);
    if (earlier->returns_early)
        text_add(why, "%s returns before its work is done, and ", phrase_call(checks, &earlier->call).text);
    if (wait && stream_is_same(wait->waiter, later->stream))
        text_add(why, "%s waits for %s (%s), but only for an event recorded (%s) before the work at %s", second.text,
                 first.text, phrase_place(checks, finding, &wait->wait).text,
                 phrase_place(checks, finding, &wait->record).text,
                 phrase_place(checks, finding, submitting_call(earlier)).text);
    else if (wait)
        text_add(why, "%s waits for %s (%s), but %s never waits for %s", first.text, second.text,
                 phrase_place(checks, finding, &wait->wait).text, second.text, first.text);
    else if (operation_same_process(earlier, later) &&
             ((earlier->stream.kind == STREAM_LEGACY && later->stream.kind == STREAM_UNTIED) ||
              (later->stream.kind == STREAM_LEGACY && earlier->stream.kind == STREAM_UNTIED)))
        text_add(why, "a non-blocking stream neither waits for the legacy default stream nor holds it up");
    else
        text_add(why, "nothing makes %s wait for %s", second.text, first.text);
}

static void note_missing_wait(struct finding *finding, const struct conflict *race) {
    const struct operation *earlier = race->earlier.operation, *later = race->later.operation;
    name_places(finding);
    if (operation_same_process(earlier, later))
        finding->missing_wait = (struct missing_wait){
            earlier->stream.number, later->kind == OPERATION_HOST ? 0 : later->stream.number,
            submitting_call(later)->thread, submitting_call(earlier)->began, submitting_call(later)->began};
}

static void word_gpu_race(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                          const struct event_pair *wait, struct text *why) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    if (conflict->starts_early) {
        text_add(why, "a programmatic dependent launch lets the second kernel start before the first one's writes "
                      "are visible, and it does not wait for them");
        finding->fix = alloc_string("call cudaGridDependencySynchronize() in the second kernel before this access, "
                                    "or launch it without programmatic stream serialization");
    } else if (earlier == later || conflict->later.access.out_of_order) {
        text_add(why, "%s",
                 earlier == later ? "the copies of one batch run in no order"
                                  : "the batch's source access order lets it read ahead of its stream");
        finding->fix = alloc_string(earlier == later ? "put copies that depend on each other in separate batches"
                                                     : "use cudaMemcpySrcAccessOrderStream for this source");
    } else if (operation_same_run(earlier, later)) {
        text_add(why, "no path of edges joins the two nodes in the graph");
        finding->fix = alloc_format("add an edge between the nodes made at %s and %s; in a capture, record an event "
                                    "after one and make the other's stream wait for it",
                                    phrase_place(checks, finding, &earlier->call).text,
                                    phrase_place(checks, finding, &later->call).text);
    } else {
        if (finding->kind == FINDING_GRAPH_RELAUNCH)
            text_add(why, "every launch of a graph uses the same buffers, and ");
        explain_streams(checks, finding, earlier, later, wait, why);
        finding->fix = remedy_for_streams(checks, finding, conflict);
        note_missing_wait(finding, conflict);
    }
}

static void word_host_race(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                           struct text *why) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    struct phrase first = phrase_place(checks, finding, submitting_call(earlier));
    struct phrase second = phrase_place(checks, finding, submitting_call(later));
    if (earlier->kind == OPERATION_HOST) {
        text_add(why, "the buffer belongs to %s until its request completes", phrase_noun(checks, earlier).text);
        finding->fix = alloc_format("wait for the request made at %s before %s", first.text, second.text);
    } else {
        text_add(why, "the call at %s only queues the work, and the host has not waited for it", first.text);
        finding->fix = remedy_for_host(checks, finding, conflict);
        note_missing_wait(finding, conflict);
    }
}

static void explain_scopes(struct finding *finding, const struct conflict *race, struct text *why) {
    if (race->earlier.access.mode != ACCESS_ATOMIC || race->later.access.mode != ACCESS_ATOMIC)
        return;
    bool on_one_device = race->earlier.operation->stream.device == race->later.operation->stream.device ||
                         !operation_same_process(race->earlier.operation, race->later.operation);
    text_add(why, "; both are atomic, but not with each other, as one has the scope of its own %s",
             on_one_device ? "block" : "device or less");
    offer_first(finding, alloc_format("give both the scope of the %s",
                                      on_one_device ? "device, as atomicAdd has" : "system, as atomicAdd_system has"));
}

static void cite_witness(struct checks *checks, struct finding *finding, const struct witness *witness) {
    if (witness->means == LEARNT_BY_WAIT || witness->means == LEARNT_BY_POLL)
        cite_call(checks, finding,
                  witness->means == LEARNT_BY_POLL ? "the first found complete, in another thread,"
                                                   : "the first waited for, in another thread,",
                  &witness->call, NULL);
}

static void report(struct checks *checks, void *state, const struct verdict *verdict) {
    const struct conflict *conflict = verdict->conflict;
    struct finding *finding =
        conflict->kind == CONFLICT_RACE && !verdict->cause
            ? checks_report_verdict(checks, verdict->key, kind_of(conflict, verdict->relaunched), verdict)
            : NULL;
    if (!finding)
        return;
    const struct event_pair *wait = wait_between(state, conflict->earlier.operation, conflict->later.operation);
    struct text why = {0};
    cite_race(checks, finding, conflict);
    finding->message = message_of(checks, conflict);
    if (finding->kind == FINDING_HOST_RACE)
        word_host_race(checks, finding, conflict, &why);
    else
        word_gpu_race(checks, finding, conflict, wait, &why);
    explain_scopes(finding, conflict, &why);
    pools_explain_race(checks, finding, conflict, &why);
    libraries_reword_shared_workspace(checks, finding, conflict);
    draw_race(checks, finding, conflict, wait);
    set_why(finding, &why, verdict->doubt, verdict->unmeasured);
    if (verdict->witness)
        cite_witness(checks, finding, verdict->witness);
}

static void finish(struct checks *checks, void *state, bool timed_out) {
    (void)checks, (void)timed_out;
    free(((struct races *)state)->waits);
}

const struct check races_check = {sizeof(struct races), .record_types = RECORD_TYPES(RECORD_EVENT_WAIT),
                                  .record = note_wait, .verdict = report, .finish = finish};
