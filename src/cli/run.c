// streamsan run: traces the program, a second time if --confirm has reason to, and reports as it goes.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/tracing.h"
#include "live/environment.h"
#include "live/measuring.h"
#include "trace/writer.h"

struct run {
    const struct options *options;
    struct reporting reporting;
    struct session session;
    FILE *trace_file;
    struct trace_writer *trace;
    bool halted;
    size_t unshown;    // findings, at the last periodic review
    off_t input_start; // where standard input stood, if it is a file; else -1
};

static void take(void *self, const struct record *record) {
    struct run *run = self;
    if (run->trace)
        trace_writer_add(run->trace, record);
    if (!backlog_accepts(&run->session.backlog, record))
        analysis_take(&run->reporting.analysis, record);
}

// The process is still inside the call that made the error, waiting for our verdict.
static bool halt(struct run *run, const struct finding *error) {
    pid_t pid = collector_pid_of(&run->session.collector, error->process->pid);
    run->halted = true;
    text_report_update(&run->reporting.text, &run->reporting.analysis);
    if (run->options->halting == HALT_AND_END) {
        complain("to get a debugger there, run with --halt-on-error=wait, then attach with gdb -p PID");
        return true;
    }
    run->session.target.may_be_halted = true;
    if (pid > 0 && kill(pid, SIGSTOP) == 0)
        complain("process %d is stopped at the error: attach with 'gdb -p %d', or let it go on with 'kill -CONT %d'",
                 pid, pid, pid);
    return false;
}

// Findings come in bursts, and those of one cause can be shown as one only if they are printed together.
static void show_settled(struct run *run) {
    struct analysis *analysis = &run->reporting.analysis;
    if (analysis->findings.unshown == run->unshown)
        text_report_update(&run->reporting.text, analysis);
    run->unshown = analysis->findings.unshown;
}

static bool review(void *self, bool periodic) {
    struct run *run = self;
    const struct finding *error = gate_judge(&run->reporting.gate, &run->reporting.analysis.findings);
    if (error && run->options->halting && !run->halted)
        return halt(run, error);
    if (periodic) {
        show_settled(run);
        if (run->trace)
            trace_writer_flush(run->trace);
    }
    return false;
}

static void show_analysing(void *self) {
    (void)self;
    progress_begin("analysing", NULL, 0);
}

static char *explain_absence(const struct target *target) {
    if (target->notices & notice_bit(NOTICE_NESTED))
        return alloc_string("nothing was traced: the program ran under a streamsan of its own, and one is enough");
    return alloc_string(environment_has_driver()
                            ? "nothing was traced: the program never used CUDA. If it did, it has no GPU to use, or a "
                              "wrapper such as sudo or docker came between"
                            : "nothing was traced: the program never used CUDA, and there is no NVIDIA driver here "
                              "(libcuda.so.1) that it could use");
}

// Returns how the second run differed from the first, or NULL.
static char *run_again(struct run *run, struct end_record *first) {
    struct session *session = &run->session;
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    bool rewound = run->input_start >= 0 && lseek(STDIN_FILENO, run->input_start, SEEK_SET) >= 0;
    complain("--confirm: running the program a second time, with %s, and its output discarded",
             rewound ? "its input file from the start" : "no input");
    progress_begin("running it again", NULL, 0);
    const int streams[] = {rewound ? STDIN_FILENO : nothing, nothing, nothing};
    int start_error = target_start(&session->target, run->options->operands, streams);
    close(nothing);
    struct end_record second = tracing_follow(session, run->options, start_error);
    first->flags |= second.flags & END_INTERRUPTED;
    if (second.flags) {
        target_kill_all(&session->target);
        return alloc_format("the second run %s", second.flags & END_TIMED_OUT ? "timed out" : "was interrupted");
    }
    if (second.exit_status != first->exit_status)
        return alloc_format("the second run exited with %d and the first with %d", second.exit_status,
                            first->exit_status);
    return NULL;
}

static void confirm(struct run *run, struct end_record *first) {
    struct collector *collector = &run->session.collector;
    string_list kernels = confirmation_kernels(&run->reporting.analysis.run.confirmation);
    if (kernels.count && !first->flags) {
        char *problem = measuring_prepare(NULL, (const char *const *)kernels.items, kernels.count);
        collector_add_text(collector, RECORD_RERUN, "");
        tracing_add_problem(&run->session, problem ? problem : run_again(run, first));
    }
    ARRAY_FREE(kernels);
}

static struct end_record trace(struct run *run) {
    const struct options *options = run->options;
    struct session *session = &run->session;
    const char *path = options->outputs[OUTPUT_TRACE];
    int start_error = target_start(&session->target, options->operands, NULL);
    reporting_start(&run->reporting);
    if (path && !start_error) {
        run->trace_file = output_open(path);
        run->reporting.output_failed |= !run->trace_file;
    }
    if (run->trace_file)
        run->trace = trace_writer_start(run->trace_file);
    tracing_announce(session, options, options->confirm ? RUN_CONFIRMS : 0);
    struct end_record end = tracing_follow(session, options, start_error);
    if (!start_error && !session->collector.client_count && !session->collector.refused)
        tracing_add_problem(session, explain_absence(&session->target));
    if (options->confirm)
        confirm(run, &end);
    char *unmatched = tracing_unmatched_codelets(session);
    if (start_error)
        free(unmatched);
    else
        tracing_add_problem(session, unmatched);
    take(run, &end.head);
    if (run->trace) {
        trace_writer_finish(run->trace);
        run->reporting.output_failed |= !output_close(run->trace_file, path);
    }
    return end;
}

static void look_near(void *disassembler, const char *path) {
    disassembler_look_near(disassembler, path);
}

// In lockstep the program waits for each verdict, so there is nothing to run ahead of.
static void connect_disassembler(struct session *session, struct analysis *analysis) {
    struct enricher *enricher = session->collector.enricher;
    enricher_show_paths(enricher, look_near, analysis->disassembler);
    if (!session->lockstep)
        session->backlog =
            (struct backlog){analysis_take, analysis, analysis->disassembler, enricher, .bytes_max = BACKLOG_BYTES_MAX};
}

static int trace_and_report(struct run *run) {
    struct analysis *analysis = &run->reporting.analysis;
    struct stat input;
    run->input_start =
        fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    run->session.review = review;
    run->session.ended = show_analysing;
    analysis->frames = (struct frame_source){enricher_frames, run->session.collector.enricher};
    if (analysis->disassembler)
        connect_disassembler(&run->session, analysis);
    struct end_record end = trace(run);
    // One rank's command sees one rank; `report` on all their traces checks the job.
    if (!environment_is_rank())
        analysis_check_ranks(analysis);
    reporting_finish(&run->reporting);
    collector_close(&run->session.collector);
    analysis->exit_status = tracing_await(&run->session, &end);
    return reporting_status(&run->reporting);
}

int command_run(const struct options *options) {
    if (options->record)
        return command_record(options);
    struct run run = {.options = options};
    bool every_stack = options->outputs[OUTPUT_TRACE] || options->outputs[OUTPUT_TIMELINE];
    bool ready = reporting_prepare(&run.reporting, options, options->operands, 1) &&
                 tracing_prepare(&run.session, options, every_stack, take, &run);
    int status = ready ? trace_and_report(&run) : STATUS_TOOL_FAILED;
    reporting_free(&run.reporting);
    // A shell goes on with its loop or script unless Ctrl-C is what ended its command.
    if (run.session.target.saw_sigint && run.session.target.fatal_signal == SIGINT)
        target_die_alike(&run.session.target);
    return status;
}
