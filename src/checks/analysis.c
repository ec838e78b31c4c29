#include "checks/analysis.h"

#include <stdarg.h>
#include <stdio.h>
#include <utlist.h>

#include "trace/late.h"
#include "trace/schema.h"

// It lasts while it has a process. Each pass of --confirm has its own.
struct host_model {
    const char *host;
    const struct pass *pass;
    struct model *model;
    struct model *unmeasured; // in --confirm's second run
    struct late_queue queue;
    size_t processes;
    struct host_model *prev, *next;
};

struct analysed_process {
    uint32_t id;
    struct host_model *host;
    struct process_identity *identity;
    struct checks *checks, *unmeasured;
    UT_hash_handle hh;
};

static void add_once(string_list *list, const char *string) {
    ARRAY_EACH (known, *list)
        if (strcmp(*known, string) == 0)
            return;
    ARRAY_PUSH(*list, alloc_string(string));
}

void analysis_problem(struct analysis *analysis, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    add_once(&analysis->problems, problem);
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
    process_take(process->checks->process, record);
    if (process->unmeasured && record->type != RECORD_ACCESSES)
        process_take(process->unmeasured->process, record);
}

static struct model *create_model(const struct analysis *analysis) {
    struct model *model = model_create(analysis->options.strict_threads);
    model_read_machine_code(model, analysis->disassembler);
    return model;
}

static struct host_model *join_host(struct analysis *analysis, const char *name, const struct pass *pass) {
    struct host_model *host = analysis->hosts;
    while (host && (host->pass != pass || strcmp(host->host, name) != 0))
        host = host->next;
    if (!host) {
        host = NEW(struct host_model);
        *host = (struct host_model){name, pass, create_model(analysis), .queue.take = take_in_order};
        DL_APPEND(analysis->hosts, host);
    }
    host->processes++;
    return host;
}

static void leave_host(struct analysis *analysis, struct host_model *host) {
    if (--host->processes)
        return;
    model_free(host->model);
    if (host->unmeasured)
        model_free(host->unmeasured);
    DL_DELETE(analysis->hosts, host);
    free(host);
}

static void end_process(struct analysed_run *run, struct analysed_process *process, bool timed_out) {
    late_queue_flush(&process->host->queue, process);
    checks_finish(process->checks, timed_out);
    if (process->unmeasured)
        checks_finish(process->unmeasured, false);
    leave_host(run->analysis, process->host);
    if (run->current == process)
        run->current = NULL;
    HASH_DEL(run->processes, process);
    free(process);
}

static struct process_identity *identify(struct analysed_run *run, const struct process_record *record) {
    struct strings strings = record_strings(&record->head);
    struct process_identity *identity = NEW(struct process_identity);
    *identity = (struct process_identity){alloc_string(strings_next(&strings)),
                                          alloc_string(run->directory ? run->directory : ""),
                                          .pid = record->pid,
                                          .rank = record->rank,
                                          .ranks = record->ranks,
                                          .job = record->job,
                                          .next = run->analysis->identities};
    read_strings(&identity->arguments, &strings, record->argument_count);
    return run->analysis->identities = identity;
}

// With no pass, its findings and coverage go straight into the totals.
static struct checks *start_checks(struct analysed_run *run, struct model *model,
                                   const struct process_identity *identity, struct pass *pass) {
    struct analysis *analysis = run->analysis;
    bool is_shown = analysis->spectator.open && pass != &run->confirmation.unmeasured;
    struct checks shared = {.identity = identity,
                            .options = analysis->options,
                            .findings = pass ? &pass->findings : &analysis->findings,
                            .dossiers = &analysis->findings.dossiers,
                            .coverage = pass ? &pass->coverage : &analysis->coverage,
                            .first_pass = pass == &run->confirmation.first ? pass : NULL};
    shared.coverage->processes++;
    return checks_create(shared, model, run->current_id, analysis->frames, is_shown ? &analysis->spectator : NULL);
}

static void start_process(struct analysed_run *run, const struct process_record *record) {
    struct process_identity *identity = identify(run, record);
    struct confirmation *confirmation = &run->confirmation;
    struct pass *pass = !run->confirming ? NULL : confirmation->rerun ? &confirmation->second : &confirmation->first;
    struct analysed_process *process = run->current = NEW(struct analysed_process);
    struct host_model *host = process->host = join_host(run->analysis, identity->host, pass);
    process->id = run->current_id;
    process->identity = identity;
    process->checks = start_checks(run, host->model, identity, pass);
    if (pass == &confirmation->second) {
        if (!host->unmeasured)
            host->unmeasured = create_model(run->analysis);
        process->unmeasured = start_checks(run, host->unmeasured, identity, &confirmation->unmeasured);
    }
    TABLE_ADD(run->processes, id, process);
}

static void end_processes(struct analysed_run *run) {
    HASH_EACH (process, run->processes)
        end_process(run, process, false);
}

static void distrust_rerun(struct analysed_run *run, const char *reason) {
    if (!run->confirmation.difference)
        run->confirmation.difference = alloc_string(reason);
}

void analysed_run_end(struct analysed_run *run) {
    end_processes(run);
    free(run->directory);
    run->directory = NULL;
    if (!run->confirming)
        return;
    if (run->confirmation.rerun && !run->ended)
        distrust_rerun(run, "the second run's trace is cut short");
    char *outcome = confirmation_conclude(&run->confirmation, &run->analysis->findings, &run->analysis->coverage);
    if (outcome)
        ARRAY_PUSH(run->analysis->remarks, outcome);
    run->confirming = false;
}

static void take_run(struct analysed_run *run, const struct text_record *record) {
    struct analysis *analysis = run->analysis;
    struct strings strings = record_strings(&record->head);
    string_list arguments = {0};
    analysed_run_end(run);
    read_strings(&arguments, &strings, record->count);
    if (analysis->arguments.count && analysis->arguments_from <= run->number) {
        string_list_free(&arguments);
    } else {
        string_list_free(&analysis->arguments);
        analysis->arguments = arguments;
        analysis->arguments_from = run->number;
    }
    run->directory = alloc_string(strings_next(&strings));
    run->confirming = record->id & RUN_CONFIRMS;
    run->ended = false;
    analysis->recorded |= (record->id & RUN_RECORDED) != 0;
}

// The first run stands by itself, so the second one's troubles only leave its guesses unsettled.
static void take_problem(struct analysed_run *run, const char *problem) {
    if (run->confirmation.rerun)
        distrust_rerun(run, problem);
    else
        analysis_problem(run->analysis, "%s", problem);
}

static void take_run_end(struct analysed_run *run, const struct end_record *end) {
    struct analysis *analysis = run->analysis;
    if (end->exit_status && (!analysis->exit_status || run->number < analysis->status_from)) {
        analysis->exit_status = end->exit_status;
        analysis->status_from = run->number;
    }
    analysis->timed_out |= (end->flags & END_TIMED_OUT) != 0;
    run->ended = true;
    if (end->flags & END_HALTED)
        analysis_problem(analysis, "the program was stopped at its first error");
    if (end->flags & END_TIMED_OUT)
        analysis_problem(analysis, "the time limit passed, and the program was ended");
    if (end->flags & END_INTERRUPTED)
        analysis_problem(analysis, "the run was interrupted");
    analysed_run_end(run);
}

static void remark_on_missing_nvdisasm(struct analysis *analysis) {
    if (!analysis->disassembler || analysis->nvdisasm_was_missed || disassembler_is_present(analysis->disassembler))
        return;
    analysis->nvdisasm_was_missed = true;
    ARRAY_PUSH(analysis->remarks, alloc_string("kernels without PTX need nvdisasm: " NVDISASM_ADVICE));
}

__attribute__((noinline)) static void take_other(struct analysed_run *run, const struct record *record) {
    const struct text_record *text = (const struct text_record *)record;
    if (record->type == RECORD_MACHINE_CODE)
        remark_on_missing_nvdisasm(run->analysis);
    switch (record->type) {
    case RECORD_RUN:
        take_run(run, text);
        break;
    case RECORD_RERUN:
        end_processes(run);
        run->confirmation.rerun = run->confirming;
        break;
    case RECORD_RUN_END:
        take_run_end(run, (const struct end_record *)record);
        break;
    case RECORD_SWITCH:
        run->current_id = text->id;
        run->current = TABLE_FIND(run->processes, text->id);
        break;
    case RECORD_PROBLEM:
        take_problem(run, record_string(record));
        break;
    case RECORD_GUARDING:
        run->analysis->guarded_pages = true;
        break;
    case RECORD_TEST:
        if (run->current)
            test_history_take(&run->current->identity->tests, (const struct test_record *)record);
        break;
    case RECORD_REMARK:
        add_once(&run->analysis->remarks, record_string(record));
        break;
    case RECORD_PROCESS:
        if (!run->current)
            start_process(run, (const struct process_record *)record);
        break;
    case RECORD_PROCESS_END:
        if (run->current)
            end_process(run, run->current, ((const struct end_record *)record)->flags & END_TIMED_OUT);
        break;
    default:
        if (run->current)
            late_queue_add(&run->current->host->queue, run->current, record);
        else if (record->type == RECORD_BLIND_SPOT)
            coverage_tell_blind_spot(&run->analysis->coverage, record_string(record));
    }
}

void analysed_run_take(void *self, const struct record *record) {
    struct analysed_run *run = self;
    if (run->current && record_has_call(record))
        late_queue_add(&run->current->host->queue, run->current, record);
    else
        take_other(run, record);
}

void analysis_take(void *self, const struct record *record) {
    struct analysis *analysis = self;
    analysis->run.analysis = analysis;
    analysed_run_take(&analysis->run, record);
}

bool analysis_is_consistent(const struct analysis *analysis) {
    bool good = true;
    for (const struct host_model *host = analysis->hosts; host; host = host->next)
        good &= model_is_consistent(host->model) && (!host->unmeasured || model_is_consistent(host->unmeasured));
    return good;
}

size_t analysis_model_count(const struct analysis *analysis) {
    size_t count = 0;
    for (const struct host_model *host = analysis->hosts; host; host = host->next)
        count++;
    return count;
}

void analysis_free(struct analysis *analysis) {
    analysed_run_end(&analysis->run);
    findings_free(&analysis->findings);
    coverage_free(&analysis->coverage);
    string_list_free(&analysis->arguments);
    string_list_free(&analysis->problems);
    string_list_free(&analysis->remarks);
    for (struct process_identity *identity; (identity = analysis->identities); free(identity)) {
        analysis->identities = identity->next;
        string_list_free(&identity->arguments);
        test_history_free(&identity->tests);
        free(identity->host);
        free(identity->directory);
    }
}
