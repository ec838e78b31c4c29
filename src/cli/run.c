// streamsan run: starts the program, and feeds its records to the analysis until it and its CUDA children are done.
#include <errno.h>
#include <poll.h>
#include <time.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reporting.h"
#include "codelets/codelets.h"
#include "live/collector.h"
#include "live/environment.h"
#include "live/measuring.h"
#include "live/target.h"
#include "trace/schema.h"

enum { IDLE_MILLISECONDS = 4 };
static const double UPDATE_SECONDS = 0.2;
// How long an interrupted program may take to end, and how long a child left behind may take to start CUDA.
static const double INTERRUPT_SECONDS = 3, STRAGGLER_SECONDS = 3;

struct run {
    struct reporting reporting;
    struct collector collector;
    struct target target;
    struct codelets *codelets;
    FILE *trace;
    double started, interrupted, lonely_since, updated;
};

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void take(void *self, const struct record *record) {
    struct run *run = self;
    if (run->trace)
        trace_write(run->trace, record);
    reporting_take(&run->reporting, record);
}

static void begin_records(struct run *run, const struct options *options) {
    if (options->trace && (run->trace = output_open(options->trace)))
        trace_write_header(run->trace);
    run->reporting.output_failed |= options->trace && !run->trace;
    run->reporting.analysis.frames = (struct frame_source){enricher_frames, run->collector.enricher};
    struct text arguments = {0};
    for (char **argument = options->operands; *argument; argument++)
        text_add_bytes(&arguments, *argument, strlen(*argument) + 1);
    struct record *record = record_create(RECORD_RUN, &(struct text_record){.count = (uint32_t)options->operand_count},
                                          arguments.chars, arguments.length);
    take(run, record);
    free(record);
    free(arguments.chars);
}

static void wait_for_news(struct run *run) {
    struct pollfd sources[] = {{.fd = run->collector.socket, .events = POLLIN},
                               {.fd = run->target.signals, .events = POLLIN},
                               {.fd = run->codelets ? codelets_descriptor(run->codelets) : -1, .events = POLLIN}};
    poll(sources, COUNT_OF(sources), run->collector.clients.count ? IDLE_MILLISECONDS : (int)(UPDATE_SECONDS * 500));
}

static void publish(struct run *run, double now) {
    if (now - run->updated < UPDATE_SECONDS)
        return;
    run->updated = now;
    collector_end_exited(&run->collector);
    text_report_update(&run->reporting.text, &run->reporting.analysis);
    if (run->trace)
        fflush(run->trace);
}

// Traced processes are waited for. Other children that the program left behind get a moment to start CUDA.
static bool all_done(struct run *run, double now) {
    if (!run->target.exited)
        return false;
    collector_end_exited(&run->collector);
    if (run->collector.clients.count || !run->lonely_since)
        run->lonely_since = now;
    return !run->collector.clients.count &&
           (!run->target.has_descendants || run->interrupted || now - run->lonely_since >= STRAGGLER_SECONDS);
}

// Returns the END_ flags of the processes that are left.
static uint32_t follow(struct run *run, const struct options *options) {
    for (;;) {
        target_update(&run->target);
        if (run->codelets)
            codelets_serve(run->codelets);
        bool busy = collector_read(&run->collector);
        double now = seconds_now();
        if (run->target.interruptions && !run->interrupted)
            run->interrupted = now;
        if (all_done(run, now))
            return 0;
        if (options->timeout && now - run->started >= options->timeout) {
            collector_end_exited(&run->collector);
            target_kill_all(&run->target);
            return END_TIMED_OUT;
        }
        if (run->interrupted && now - run->interrupted >= INTERRUPT_SECONDS)
            return END_INTERRUPTED;
        publish(run, now);
        if (!busy)
            wait_for_news(run);
    }
}

static void add_problem(struct run *run, char *problem) {
    if (problem)
        collector_add_text(&run->collector, RECORD_PROBLEM, problem);
    free(problem);
}

static void explain_absence(struct run *run) {
    if (run->collector.client_count)
        return;
    add_problem(run, alloc_string(environment_has_driver()
                                      ? "nothing was traced: the program never used CUDA. If it did, a wrapper or "
                                        "profiler in between replaced CUDA_INJECTION64_PATH, or it has no GPU to use"
                                      : "nothing was traced: the program never used CUDA, and there is no NVIDIA "
                                        "driver here (libcuda.so.1) that it could use"));
}

static struct end_record trace_program(struct run *run, const struct options *options, int start_error) {
    struct end_record end = {.head = {sizeof end, RECORD_RUN_END, 0}};
    if (start_error) {
        add_problem(run, alloc_format("cannot run %s: %s", options->operands[0], strerror(start_error)));
        end.exit_status = start_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
        end.flags = END_NOT_STARTED;
        return end;
    }
    end.flags = follow(run, options);
    if (!end.flags && run->target.has_descendants)
        collector_add_text(&run->collector, RECORD_BLIND_SPOT,
                           "child that outlived the program, and had not used CUDA");
    collector_end_all(&run->collector, end.flags);
    explain_absence(run);
    end.flags |= run->interrupted ? END_INTERRUPTED : 0;
    end.exit_status = run->target.status;
    return end;
}

static bool prepare(struct run *run, const struct options *options) {
    if (!reporting_check_outputs(options, options->operands, 1))
        return false;
    if (!collector_open(&run->collector, options->trace, take, run)) {
        complain("cannot open a socket for the probes: %s", strerror(errno));
        return false;
    }
    char *problem = environment_prepare(run->collector.name, !options->no_host_guard);
    if (!problem && options->exact)
        problem = measuring_prepare(options->exact, NULL, 0);
    if (!problem && options->provocation.wanted)
        problem = provoke_prepare(&options->provocation);
    if (!problem && options->codelets.count)
        run->codelets = codelets_start(options->codelets.items, options->codelets.count, &problem);
    if (problem) {
        complain("%s", problem);
        collector_close(&run->collector);
    }
    free(problem);
    return !problem;
}

int command_run(const struct options *options) {
    struct run run = {0};
    if (!prepare(&run, options))
        return STATUS_TOOL_FAILED;
    run.started = seconds_now();
    int start_error = target_start(&run.target, options->operands);
    reporting_start(&run.reporting, options);
    if (!start_error)
        begin_records(&run, options);
    struct end_record end = trace_program(&run, options, start_error);
    char *unmatched = run.codelets ? codelets_finish(run.codelets) : NULL;
    if (start_error)
        free(unmatched);
    else
        add_problem(&run, unmatched);
    take(&run, &end.head);
    if (run.trace)
        run.reporting.output_failed |= !output_close(run.trace, options->trace);
    // One rank's command sees one rank; `report` on all their traces checks the job.
    if (!environment_is_rank())
        analysis_check_ranks(&run.reporting.analysis);
    reporting_finish(&run.reporting);
    collector_close(&run.collector);

    // A program that outlives an interruption goes on as it would alone.
    if (end.flags == END_INTERRUPTED && !run.target.exited) {
        target_wait(&run.target);
        run.reporting.analysis.exit_status = run.target.status;
    }
    int status = reporting_status(&run.reporting);
    analysis_free(&run.reporting.analysis);
    return status;
}
