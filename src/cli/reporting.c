#include "cli/reporting.h"

#include "base/status.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/sarif.h"
#include "report/suppressing.h"

static bool clashes(const char *output, const char *other) {
    bool clash = output && other && output_same_file(output, other);
    if (clash)
        complain("cannot write %s: it is also an input or another output", output);
    return clash;
}

// The JSON may replace the baseline: that is how a baseline is renewed.
static bool check_output(const struct options *options, enum output which, char *const *inputs, size_t input_count) {
    const char *path = options->outputs[which];
    bool good = !path || (output_check(path) && (which == OUTPUT_JSON || !clashes(path, options->baseline)));
    for (enum output other = 0; good && other < which; other++)
        good = !clashes(path, options->outputs[other]);
    for (size_t i = 0; good && i < input_count; i++)
        good = !clashes(path, inputs[i]);
    ARRAY_EACH (suppressions, options->suppressions)
        good = good && !clashes(path, *suppressions);
    return good;
}

bool reporting_prepare(struct reporting *reporting, const struct options *options, char *const *inputs,
                       size_t input_count) {
    *reporting = (struct reporting){options, .gate.policy = options->fail_on};
    reporting->analysis.options = (struct check_options){options->fail_on.kinds[FINDING_DEFAULT_STREAM_USE],
                                                         options->strict_threads, options->halting};
    struct gate *gate = &reporting->gate;
    bool good = !options->baseline || all_is_well(baseline_load(&gate->baseline, options->baseline));
    ARRAY_EACH (path, options->suppressions)
        good = good && all_is_well(suppressions_load(&gate->suppressions, *path));
    good = good && all_is_well(disassembler_setting_problem());
    reporting->analysis.disassembler = disassembler_is_turned_off() ? NULL : disassembler_create();
    suppressions_add_built_in(&gate->suppressions);
    for (enum output which = 0; good && which < OUTPUT_LIMIT; which++)
        good = check_output(options, which, inputs, input_count);
    return good;
}

void reporting_start(struct reporting *reporting) {
    char *const *outputs = reporting->options->outputs;
    FILE *log = outputs[OUTPUT_LOG] ? output_open(outputs[OUTPUT_LOG]) : stderr;
    FILE *out = log ? log : stderr;
    reporting->text = text_report_to(out, output_is_terminal(out), reporting->options->style, &reporting->gate);
    reporting->output_failed = !log;
    reporting->timeline = outputs[OUTPUT_TIMELINE] ? timeline_create(&reporting->analysis) : NULL;
}

struct document {
    const struct reporting *reporting;
    enum output which;
};

static void write_document(FILE *file, const void *self) {
    const struct document *document = self;
    const struct analysis *analysis = &document->reporting->analysis;
    const struct gate *gate = &document->reporting->gate;
    if (document->which == OUTPUT_JSON)
        json_report_write(file, analysis, gate);
    else if (document->which == OUTPUT_SARIF)
        sarif_write(file, analysis, gate);
    else if (document->which == OUTPUT_JUNIT)
        junit_write(file, analysis, gate);
    else if (document->which == OUTPUT_TIMELINE)
        timeline_write(file, document->reporting->timeline, analysis);
    else
        suppressing_write(file, &analysis->findings);
}

// A run that failed would wipe the accepted findings.
static bool would_spoil_baseline(const struct reporting *reporting, const char *path) {
    const char *baseline = reporting->options->baseline;
    bool spoils = baseline && reporting->analysis.problems.count && output_same_file(path, baseline);
    if (spoils)
        complain("%s is the baseline, and is left as it was, since this report is incomplete", path);
    return spoils;
}

void reporting_finish(struct reporting *reporting) {
    char *const *outputs = reporting->options->outputs;
    struct analysis *analysis = &reporting->analysis;
    if (!analysis_saw_work(analysis) && !analysis->problems.count)
        analysis_problem(analysis, "nothing was checked: CUDA started, but no kernel, copy or memset ran");
    progress_begin("writing the report", NULL, 0);
    gate_finish(&reporting->gate, &analysis->findings);
    text_report_update(&reporting->text, analysis);
    if (reporting->options->suppressions_in_log)
        suppressing_write(reporting->text.out, &analysis->findings);
    text_report_finish(&reporting->text, analysis);
    if (reporting->text.out != stderr) {
        reporting->output_failed |= !output_close(reporting->text.out, outputs[OUTPUT_LOG]);
        ARRAY_EACH (problem, analysis->problems)
            complain("%s", *problem);
    }
    for (enum output which = OUTPUT_JSON; which < OUTPUT_LIMIT; which++)
        if (outputs[which] && !would_spoil_baseline(reporting, outputs[which]))
            reporting->output_failed |=
                !output_replace(outputs[which], write_document, &(struct document){reporting, which});
    progress_end();
}

int reporting_status(const struct reporting *reporting) {
    const struct analysis *analysis = &reporting->analysis;
    if (reporting->options->error_status && gate_is_closed(&reporting->gate, analysis))
        return reporting->options->error_status;
    if (analysis->timed_out)
        return STATUS_TIMED_OUT;
    if (analysis->exit_status)
        return analysis->exit_status;
    return analysis->problems.count || reporting->output_failed ? STATUS_TOOL_FAILED : 0;
}

void reporting_free(struct reporting *reporting) {
    analysis_free(&reporting->analysis);
    disassembler_free(reporting->analysis.disassembler);
    if (reporting->timeline)
        timeline_free(reporting->timeline);
    gate_free(&reporting->gate);
}
