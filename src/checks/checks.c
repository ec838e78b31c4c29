#include "checks/checks.h"

static struct checks *checks_of(struct observer *observer) {
    return (struct checks *)observer;
}

static void on_record(struct observer *observer, const struct record *record, const struct order_step *step) {
    struct checks *checks = checks_of(observer);
    if (!record_has_call(record))
        return;
    if (record->type == RECORD_EVENT_WAIT)
        races_note_wait(checks, record_call(record), step);
    else if (record->type == RECORD_TRANSFER)
        copies_check_pageable(checks, (const struct transfer_record *)record, step);
    else if (record->type == RECORD_STREAM_NAME)
        stream_names_take(checks, (const struct handle_record *)record);
    if (checks->options.default_stream)
        default_stream_check(checks, record, step);
    conflicts_record(checks, record);
    captures_record(checks, record);
    codelets_record(checks, record);
    hangs_record(checks, record);
}

static void on_operation(struct observer *observer, struct operation *operation, const access_list *accesses) {
    captures_note(checks_of(observer), 0, operation, accesses);
    codelets_note(checks_of(observer), operation);
    ARRAY_EACH (kernel, checks_of(observer)->process.company.revealed)
        checks_question(checks_of(observer), *kernel);
    hangs_note(checks_of(observer), operation);
}

static void on_captured(struct observer *observer, uint64_t capture, struct operation *operation,
                        const access_list *accesses) {
    captures_note(checks_of(observer), capture, operation, accesses);
}

static void on_conflict(struct observer *observer, const struct conflict *conflict) {
    conflicts_take(checks_of(observer), conflict);
}

static void on_gap_changed(struct observer *observer, struct gap *gap) {
    conflicts_reconsider(checks_of(observer));
    if (gap->closing)
        events_gap_closing(checks_of(observer), gap);
}

static void on_graph_hazard(struct observer *observer, const struct graph_hazard *hazard) {
    graphs_report_hazard(checks_of(observer), hazard);
}

struct checks *checks_create(uint32_t process_id, const struct process_identity *identity, struct findings *findings,
                             struct coverage *coverage, struct check_options options, struct frame_source frames) {
    struct checks *checks = NEW(struct checks);
    checks->observer =
        (struct observer){on_record, on_operation, on_captured, on_conflict, on_gap_changed, on_graph_hazard};
    checks->findings = findings;
    checks->identity = identity;
    checks->options = options;
    process_init(&checks->process, process_id, &checks->observer, coverage, frames);
    checks->strict = options.strict_threads ? threads_create(checks) : NULL;
    return checks;
}

void checks_take(struct checks *checks, const struct record *record) {
    process_take(&checks->process, record);
    if (checks->strict)
        threads_take(checks->strict, record);
}

void checks_finish(struct checks *checks, bool timed_out) {
    process_end(&checks->process);
    conflicts_finish(checks);
    if (checks->strict)
        threads_finish(checks->strict);
    captures_finish(checks);
    codelets_discard(checks);
    if (timed_out)
        hangs_report(checks);
    hangs_discard(checks);
    stream_names_discard(checks);
    free(checks->waits);
    process_free(&checks->process);
    free(checks);
}

struct finding *checks_report(struct checks *checks, uint64_t key, enum finding_kind kind, enum severity severity,
                              uint64_t count) {
    bool fresh;
    struct finding *finding = findings_count(checks->findings, key, kind, severity, count, &fresh);
    if (!fresh)
        return NULL;
    finding->process = checks->identity;
    return finding;
}

void checks_question(struct checks *checks, const struct kernel *kernel) {
    if (checks->first_pass && kernel && kernel->mangled)
        pass_question(checks->first_pass, kernel->mangled);
}
