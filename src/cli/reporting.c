#include "cli/reporting.h"

#include <signal.h>

#include "base/status.h"
#include "cli/output.h"
#include "report/json.h"

static bool clashes(const char *output, const char *other) {
    bool clash = output && other && output_same_file(output, other);
    if (clash)
        complain("cannot write %s: it is also an input or another output", output);
    return clash;
}

bool reporting_check_outputs(const struct options *options, char *const *inputs, size_t input_count) {
    const char *outputs[] = {options->trace, options->log_file, options->json, options->timeline};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (outputs[i] && !output_check(outputs[i]))
            return false;
        for (size_t j = 0; j < i + input_count; j++)
            if (clashes(outputs[i], j < i ? outputs[j] : inputs[j - i]))
                return false;
    }
    return true;
}

void reporting_start(struct reporting *reporting, const struct options *options) {
    // A closed pipe or a file size limit must cost that one output, and not the others or the exit status.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    FILE *log = options->log_file ? output_open(options->log_file) : stderr;
    *reporting = (struct reporting){options, .text = text_report_to(log ? log : stderr), .output_failed = !log};
    reporting->analysis.options.default_stream = options->fail_on.kinds[FINDING_DEFAULT_STREAM_USE];
    reporting->timeline = options->timeline ? timeline_create() : NULL;
}

void reporting_take(void *self, const struct record *record) {
    struct reporting *reporting = self;
    analysis_take(&reporting->analysis, record);
    if (reporting->timeline)
        timeline_take(reporting->timeline, record);
}

static void write_timeline(FILE *file, const void *self) {
    const struct reporting *reporting = self;
    timeline_write(file, reporting->timeline, &reporting->analysis);
}

static void write_json(FILE *file, const void *analysis) {
    json_report_write(file, analysis);
}

void reporting_finish(struct reporting *reporting) {
    const struct options *options = reporting->options;
    struct analysis *analysis = &reporting->analysis;
    if (!analysis_saw_work(analysis) && !analysis->problems.count)
        analysis_problem(analysis, "nothing was checked: CUDA started, but no kernel, copy or memset ran");
    text_report_finish(&reporting->text, analysis);
    if (reporting->text.out != stderr) {
        reporting->output_failed |= !output_close(reporting->text.out, options->log_file);
        ARRAY_EACH (problem, analysis->problems)
            complain("%s", *problem);
    }
    if (options->json)
        reporting->output_failed |= !output_replace(options->json, write_json, analysis);
    if (options->timeline) {
        reporting->output_failed |= !output_replace(options->timeline, write_timeline, reporting);
        timeline_free(reporting->timeline);
    }
}

static bool has_failing_finding(const struct analysis *analysis, const struct failure_policy *policy) {
    HASH_EACH (finding, analysis->findings.table)
        if (finding->kind != FINDING_HANG && (policy->severities[finding->severity] || policy->kinds[finding->kind]))
            return true;
    HASH_EACH (spot, analysis->coverage.blind_spots)
        if (spot->count && policy->blind_spots)
            return true;
    return false;
}

int reporting_status(const struct reporting *reporting) {
    const struct analysis *analysis = &reporting->analysis;
    if (reporting->options->error_status && has_failing_finding(analysis, &reporting->options->fail_on))
        return reporting->options->error_status;
    if (analysis->timed_out)
        return STATUS_TIMED_OUT;
    if (analysis->exit_status)
        return analysis->exit_status;
    return analysis->problems.count || reporting->output_failed ? STATUS_TOOL_FAILED : 0;
}
