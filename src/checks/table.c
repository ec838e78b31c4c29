#include "checks/table.h"

#include <stddef.h>

#include "checks/identity.h"

// They hear of everything in this order. Conflicts come first, as their verdicts are for the checks below, and hangs
// last, as they name the other findings.
#define CHECKS(ROW)     \
    ROW(conflicts)      \
    ROW(races)          \
    ROW(lifetimes)      \
    ROW(pools)          \
    ROW(events)         \
    ROW(copies)         \
    ROW(default_stream) \
    ROW(graphs)         \
    ROW(captures)       \
    ROW(codelets)       \
    ROW(hangs)

#define DECLARE(name) extern const struct check name##_check;
#define ADDRESS(name) &name##_check,
CHECKS(DECLARE)
static const struct check *const rows[] = {CHECKS(ADDRESS)};

typedef uint32_t row_set;
_Static_assert(COUNT_OF(rows) <= 32, "a row_set has a bit for each row");

struct running_checks {
    struct checks shared;
    struct observer observer;
    row_set wanted, attending, hearing_operations, hearing_records[RECORD_TYPE_LIMIT];
    void *states[COUNT_OF(rows)];
    const struct spectator *spectator;
    void *view;
};

// Unrolled, the table is a row of direct calls.
#define TELL(running, set, hook, ...)                                                 \
    _Pragma("GCC unroll 32") for (size_t row = 0; row < COUNT_OF(rows); row++) {      \
        if (rows[row]->hook && (set) >> row & 1)                                      \
            rows[row]->hook(&(running)->shared, (running)->states[row], __VA_ARGS__); \
    }

static struct running_checks *running_of(struct observer *observer) {
    return (struct running_checks *)((char *)observer - offsetof(struct running_checks, observer));
}

__attribute__((noinline)) static void tell_record(struct running_checks *running, const struct record *record,
                                                  const struct order_step *step, row_set hearing) {
    TELL(running, hearing, record, record, step)
    if (running->spectator)
        running->spectator->record(running->view, record, step);
}

// Most records concern no check.
static void on_record(struct observer *observer, const struct record *record, const struct order_step *step) {
    struct running_checks *running = running_of(observer);
    row_set hearing = running->hearing_records[record->type] | (record_has_call(record) ? running->attending : 0);
    if (hearing || running->spectator)
        tell_record(running, record, step, hearing);
}

static void on_operation(struct observer *observer, struct operation *operation, const access_list *accesses) {
    struct running_checks *running = running_of(observer);
    row_set hearing = running->hearing_operations | running->attending;
    TELL(running, hearing, operation, operation, accesses)
}

static void on_captured(struct observer *observer, uint64_t capture, struct operation *operation,
                        const access_list *accesses) {
    TELL(running_of(observer), running_of(observer)->wanted, captured, capture, operation, accesses)
}

static void on_conflicts(struct observer *observer, const struct conflict *conflicts, size_t count,
                         const struct clock *clock) {
    TELL(running_of(observer), running_of(observer)->wanted, conflicts, conflicts, count, clock)
}

static void on_wait_changed(struct observer *observer, const struct open_wait *wait) {
    TELL(running_of(observer), running_of(observer)->wanted, wait_changed, wait)
}

static void on_graph_hazard(struct observer *observer, const struct graph_hazard *hazard) {
    TELL(running_of(observer), running_of(observer)->wanted, graph_hazard, hazard)
}

static void on_peer_changed(struct observer *observer, unsigned number, bool ends) {
    TELL(running_of(observer), running_of(observer)->wanted, peer_changed, number, ends)
}

static void on_kernel_unordered(struct observer *observer, const struct kernel *kernel) {
    checks_question(&running_of(observer)->shared, kernel);
}

void checks_attend(struct checks *checks, const struct check *check, bool attends) {
    struct running_checks *running = (struct running_checks *)checks;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        if (rows[row] == check)
            running->attending = (running->attending & ~(1U << row)) | (row_set)attends << row;
}

void checks_announce(struct checks *checks, const struct verdict *verdict) {
    struct running_checks *running = (struct running_checks *)checks;
    TELL(running, running->wanted, verdict, verdict)
}

static void enrol(struct running_checks *running, size_t row) {
    const struct check *check = rows[row];
    row_set bit = 1U << row;
    running->states[row] = alloc_zeroed(check->state_size);
    running->wanted |= bit;
    for (const enum record_type *type = check->record_types; type && *type; type++)
        running->hearing_records[*type] |= bit;
    running->hearing_operations |= check->hears_all_operations ? bit : 0;
}

struct checks *checks_create(struct checks shared, struct model *model, uint32_t process_id, struct frame_source frames,
                             const struct spectator *spectator) {
    struct running_checks *running = NEW(struct running_checks);
    running->observer =
        (struct observer){on_record,       on_operation,        on_captured,     on_conflicts,   on_wait_changed,
                          on_graph_hazard, on_kernel_unordered, on_peer_changed, shared.identity};
    shared.process = model_add_process(model, process_id, &running->observer, shared.coverage, frames);
    running->shared = shared;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        if (!rows[row]->is_wanted || rows[row]->is_wanted(&shared.options))
            enrol(running, row);
    running->spectator = spectator;
    running->view = spectator ? spectator->open(spectator->self, shared.process, shared.identity) : NULL;
    return &running->shared;
}

void checks_finish(struct checks *checks, bool timed_out) {
    struct running_checks *running = (struct running_checks *)checks;
    process_end(checks->process);
    TELL(running, running->wanted, finish, timed_out)
    findings_promote_leaderless(checks->findings, checks->identity);
    if (running->spectator)
        running->spectator->close(running->view);
    process_free(checks->process);
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        free(running->states[row]);
    free(running);
}

void checks_note_test(struct checks *checks, uint64_t key, const struct conflict *conflict) {
    const struct call *call = conflict ? submitting_call(conflict->later.operation) : NULL;
    const char *test = test_history_at(&checks->identity->tests, call ? call->began : UINT64_MAX,
                                       call ? process_stack(checks->process, call->stack, NULL) : NULL)
                           .name;
    if (test)
        dossier_add_test(dossier_of(checks->dossiers, key), test);
}

static struct finding *report(struct checks *checks, struct sighting sighting, const struct conflict *conflict) {
    struct finding *finding = findings_count(checks->findings, sighting);
    checks_note_test(checks, sighting.key, conflict);
    if (finding) {
        finding->process = checks->identity;
        finding->dossier = dossier_of(checks->dossiers, sighting.key);
    }
    return finding;
}

struct finding *checks_report(struct checks *checks, uint64_t key, enum finding_kind kind, enum severity severity) {
    return report(checks, (struct sighting){key, 0, kind, severity, 1}, NULL);
}

struct finding *checks_report_verdict(struct checks *checks, uint64_t key, enum finding_kind kind,
                                      const struct verdict *verdict) {
    return report(checks, (struct sighting){key, verdict->leader, kind, verdict->severity, verdict->count},
                  verdict->conflict);
}

void checks_question(struct checks *checks, const struct kernel *kernel) {
    if (checks->first_pass && kernel && kernel->mangled)
        pass_question(checks->first_pass, kernel->mangled);
}
