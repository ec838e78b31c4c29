#include "checks/analysis.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "trace/late.h"
#include "trace/schema.h"

struct analysed_process {
    uint32_t id;
    struct checks *checks;
    struct checks *unmeasured; // in --confirm's second run
    struct late_queue queue;
    UT_hash_handle hh;
};

void analysis_problem(struct analysis *analysis, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    ARRAY_EACH (known, analysis->problems)
        if (strcmp(*known, problem) == 0)
            return;
    ARRAY_PUSH(analysis->problems, alloc_string(problem));
}

static void read_strings(string_list *list, struct strings *strings, uint32_t count) {
    for (uint32_t i = 0; i < count && strings->next < strings->end; i++) {
        const char *before = strings->next;
        ARRAY_PUSH(*list, alloc_string(strings_next(strings)));
        if (strings->next == before)
            break;
    }
}

static void take_in_order(void *self, const struct record *record) {
    struct analysed_process *process = self;
    checks_take(process->checks, record);
    if (process->unmeasured && record->type != RECORD_ACCESSES)
        checks_take(process->unmeasured, record);
}

static void end_process(struct analysis *analysis, struct analysed_process *process, bool timed_out) {
    late_queue_flush(&process->queue);
    checks_finish(process->checks, timed_out);
    if (process->unmeasured)
        checks_finish(process->unmeasured, false);
    if (analysis->current == process)
        analysis->current = NULL;
    HASH_DEL(analysis->processes, process);
    free(process);
}

static void start_process(struct analysis *analysis, const struct process_record *record) {
    struct strings strings = record_strings(&record->head);
    struct process_identity *identity = NEW(struct process_identity);
    *identity = (struct process_identity){alloc_string(strings_next(&strings)),
                                          .pid = record->pid,
                                          .rank = record->rank,
                                          .ranks = record->ranks,
                                          .job = record->job,
                                          .next = analysis->identities};
    read_strings(&identity->arguments, &strings, record->argument_count);
    analysis->identities = identity;
    identity->directory = alloc_string(analysis->directory ? analysis->directory : "");
    struct confirmation *confirmation = &analysis->confirmation;
    struct pass *pass = !analysis->confirming ? NULL
                        : confirmation->rerun ? &confirmation->second
                                              : &confirmation->first;
    struct coverage *coverage = pass ? &pass->coverage : &analysis->coverage;
    coverage->processes++;

    struct analysed_process *process = analysis->current = NEW(struct analysed_process);
    process->id = analysis->current_id;
    process->checks = checks_create(process->id, identity, pass ? &pass->findings : &analysis->findings, coverage,
                                    analysis->options, analysis->frames);
    if (pass == &confirmation->first)
        process->checks->first_pass = pass;
    else if (pass)
        process->unmeasured = checks_create(process->id, identity, &confirmation->unmeasured.findings,
                                            &confirmation->unmeasured.coverage, analysis->options, analysis->frames);
    process->queue = (struct late_queue){.take = take_in_order, .self = process};
    TABLE_ADD(analysis->processes, id, process);
}

static void end_processes(struct analysis *analysis) {
    HASH_EACH (process, analysis->processes)
        end_process(analysis, process, false);
}

static void distrust_rerun(struct analysis *analysis, const char *reason) {
    if (!analysis->confirmation.difference)
        analysis->confirmation.difference = alloc_string(reason);
}

void analysis_end_run(struct analysis *analysis) {
    end_processes(analysis);
    if (!analysis->confirming)
        return;
    if (analysis->confirmation.rerun && !analysis->run_ended)
        distrust_rerun(analysis, "the second run's trace is cut short");
    char *outcome = confirmation_conclude(&analysis->confirmation, &analysis->findings, &analysis->coverage);
    if (outcome)
        ARRAY_PUSH(analysis->remarks, outcome);
    analysis->confirming = false;
}

static void take_run(struct analysis *analysis, const struct text_record *record) {
    struct strings strings = record_strings(&record->head);
    string_list arguments = {0};
    analysis_end_run(analysis);
    read_strings(&arguments, &strings, record->count);
    if (analysis->arguments.count)
        string_list_free(&arguments);
    else
        analysis->arguments = arguments;
    free(analysis->directory);
    analysis->directory = alloc_string(strings_next(&strings));
    analysis->confirming = record->id & RUN_CONFIRMS;
    analysis->recorded |= (record->id & RUN_RECORDED) != 0;
    analysis->run_ended = false;
}

// The first run stands by itself, so the second one's troubles only leave its guesses unsettled.
static void take_problem(struct analysis *analysis, const char *problem) {
    if (analysis->confirmation.rerun)
        distrust_rerun(analysis, problem);
    else
        analysis_problem(analysis, "%s", problem);
}

static void take_run_end(struct analysis *analysis, const struct end_record *end) {
    analysis->exit_status = analysis->exit_status ? analysis->exit_status : end->exit_status;
    analysis->timed_out |= (end->flags & END_TIMED_OUT) != 0;
    analysis->run_ended = true;
    if (end->flags & END_HALTED)
        analysis_problem(analysis, "the program was stopped at its first error");
    if (end->flags & END_TIMED_OUT)
        analysis_problem(analysis, "the time limit passed, and the program was ended");
    if (end->flags & END_INTERRUPTED)
        analysis_problem(analysis, "the run was interrupted");
    analysis_end_run(analysis);
}

void analysis_take(void *self, const struct record *record) {
    struct analysis *analysis = self;
    const struct text_record *text = (const struct text_record *)record;
    switch (record->type) {
    case RECORD_RUN:
        take_run(analysis, text);
        break;
    case RECORD_RERUN:
        end_processes(analysis);
        analysis->confirmation.rerun = analysis->confirming;
        break;
    case RECORD_RUN_END:
        take_run_end(analysis, (const struct end_record *)record);
        break;
    case RECORD_SWITCH:
        analysis->current_id = text->id;
        analysis->current = TABLE_FIND(analysis->processes, text->id);
        break;
    case RECORD_PROBLEM:
        take_problem(analysis, record_string(record));
        break;
    case RECORD_PROCESS:
        if (!analysis->current)
            start_process(analysis, (const struct process_record *)record);
        break;
    case RECORD_PROCESS_END:
        if (analysis->current)
            end_process(analysis, analysis->current, ((const struct end_record *)record)->flags & END_TIMED_OUT);
        break;
    default:
        if (analysis->current)
            late_queue_add(&analysis->current->queue, record);
        else if (record->type == RECORD_BLIND_SPOT)
            coverage_blind_spot(&analysis->coverage, record_string(record))->count++;
    }
}

static bool same_job(const struct process_identity *a, const struct process_identity *b) {
    return a->job == b->job && a->ranks == b->ranks;
}

static void check_job(struct analysis *analysis, const struct process_identity *first) {
    enum { NAMED_MAX = 8, RANKS_MAX = 1 << 24 };
    size_t ranks = first->ranks < RANKS_MAX ? (size_t)first->ranks : RANKS_MAX, missing = 0;
    bool *seen = alloc_zeroed(ranks);
    for (const struct process_identity *other = first; other; other = other->next)
        if (same_job(first, other) && other->rank >= 0 && (size_t)other->rank < ranks)
            seen[other->rank] = true;
    struct text names = {0};
    for (size_t rank = 0; rank < ranks; rank++)
        if (!seen[rank] && missing++ < NAMED_MAX)
            text_add(&names, "%s%zu", missing > 1 ? ", " : "", rank);
    if (missing)
        analysis_problem(analysis, "an MPI job of %zu ranks has no trace of rank%s %s%s", ranks, missing > 1 ? "s" : "",
                         names.chars, missing > NAMED_MAX ? " and more" : "");
    free(names.chars);
    free(seen);
}

void analysis_check_ranks(struct analysis *analysis) {
    for (const struct process_identity *identity = analysis->identities; identity; identity = identity->next) {
        const struct process_identity *first = analysis->identities;
        while (identity->ranks > 1 && !same_job(first, identity))
            first = first->next;
        if (identity->ranks > 1 && first == identity)
            check_job(analysis, identity);
    }
}

void analysis_free(struct analysis *analysis) {
    analysis_end_run(analysis);
    findings_free(&analysis->findings);
    coverage_free(&analysis->coverage);
    string_list_free(&analysis->arguments);
    string_list_free(&analysis->problems);
    string_list_free(&analysis->remarks);
    free(analysis->directory);
    for (struct process_identity *identity; (identity = analysis->identities); free(identity)) {
        analysis->identities = identity->next;
        string_list_free(&identity->arguments);
        free(identity->host);
        free(identity->directory);
    }
}
