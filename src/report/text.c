#include "report/text.h"

#include <inttypes.h>

#include "base/text.h"
#include "checks/blind_spots.h"
#include "symbols/names.h"

enum { FRAMES_SHOWN = 4, FRAMES_SHOWN_WITHOUT_LINES = 8, FUNCTION_WIDTH = 100 };

static const char *const severity_colours[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};
static const char bold[] = "\033[1m", plain[] = "\033[0m";

struct text_report text_report_to(FILE *out, bool is_terminal) {
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool capable = is_terminal && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct text_report){.out = out, .colour = capable && !(refused && *refused)};
}

static void add_style(const struct text_report *report, struct text *page, const char *style) {
    if (report->colour)
        text_add(page, "%s", style);
}

static void add_line(struct text *page, const char *prefix, const char *string) {
    if (!string)
        return;
    text_add(page, "%s", prefix);
    text_add_printable(page, string);
    text_add(page, "\n");
}

static void add_frame(struct text *page, const struct frame *frame, bool is_top) {
    struct name_part name = name_qualified(frame->function);
    if (name.length > FUNCTION_WIDTH)
        name = name_identifier(frame->function);
    struct text line = {0};
    if (frame->place.line) {
        text_add(&line, "%s:%" PRIu32, frame->file, frame->place.line);
        if (name.length)
            text_add(&line, " in %.*s", name.length, name.start);
        if (frame->text[0] && is_top)
            text_add(&line, ":  %s", frame->text);
    } else if (name.length) {
        text_add(&line, "%.*s+%#" PRIx64 " in %s", name.length, name.start, frame->place.offset, frame->module);
    } else {
        text_add(&line, "%s+%#" PRIx64, frame->module[0] ? frame->module : "(unknown)", frame->place.offset);
    }
    for (char *tab = line.chars; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    add_line(page, is_top ? "    " : "      called from ", line.chars);
    free(line.chars);
}

static void add_citation(struct text_report *report, struct text *page, const struct citation *citation) {
    const struct stack *stack = citation->stack;
    const struct frame *top = stack_top(stack);
    add_line(page, "  ", citation->role);
    size_t left = top && top->place.line ? FRAMES_SHOWN : FRAMES_SHOWN_WITHOUT_LINES;
    report->lacked_lines |= top && !top->place.line && !stack->library;
    for (size_t at = stack->first; at < stack->end && left; at++) {
        const struct frame *frame = &stack->frames.items[at];
        if (frame == top || !top->place.line || frame_is_users(frame)) {
            add_frame(page, frame, frame == top);
            left--;
        }
    }
    add_line(page, "    in the NVTX range ", stack->ranges);
    if (citation->kernel_file) {
        text_add(page, "    the access is at ");
        text_add_printable(page, citation->kernel_file);
        text_add(page, ":%" PRIu32 "\n", citation->kernel_line);
    }
}

static void add_process(struct text *page, const char *indent, const struct process_identity *process) {
    text_add(page, "%sin process %d", indent, process->pid);
    if (process->rank >= 0)
        text_add(page, ", rank %d", process->rank);
    text_add(page, ":");
    ARRAY_EACH (argument, process->arguments) {
        text_add(page, " ");
        text_add_printable(page, *argument);
    }
    text_add(page, "\n");
}

static void add_heading(const struct text_report *report, struct text *page, const struct finding *finding) {
    char *message = finding_message(finding);
    add_style(report, page, severity_colours[finding->severity]);
    text_add(page, "%s[%s]", severity_names[finding->severity], finding_kind_names[finding->kind]);
    add_style(report, page, plain);
    add_style(report, page, bold);
    text_add(page, ": ");
    text_add_printable(page, message);
    add_style(report, page, plain);
    text_add(page, "  (");
    if (finding->count > 1)
        text_add(page, "seen %" PRIu64 " times, ", finding->count);
    text_add(page, "id %08" PRIx32 ")\n", finding_id(finding));
    free(message);
}

static void add_finding(struct text_report *report, struct text *page, const struct finding *finding,
                        bool name_process) {
    add_heading(report, page, finding);
    text_add(page, "\n");
    bool has_peer = false;
    ARRAY_EACH (citation, finding->citations)
        has_peer |= citation->peer != NULL;
    ARRAY_EACH (citation, finding->citations) {
        add_citation(report, page, citation);
        if (has_peer)
            add_process(page, "    ", citation_process(finding, citation));
    }
    add_line(page, "  ", finding->memory);
    if (!has_peer && (name_process || finding->process->rank >= 0))
        add_process(page, "  ", finding->process);
    text_add(page, "\n");
    ARRAY_EACH (line, finding->diagram)
        add_line(page, "    ", *line);
    text_add(page, "%s", finding->diagram.count ? "\n" : "");
    add_line(page, "  why: ", finding->why);
    add_line(page, "  fix: ", finding->fix);
    text_add(page, "\n");
}

char *text_of_finding(const struct finding *finding) {
    struct text page = {0};
    add_finding(&(struct text_report){0}, &page, finding, true);
    return text_take(&page);
}

// In one write, so that the target's own output does not land in the middle.
static void print(struct text_report *report, struct text *page) {
    if (page->length)
        fwrite(page->chars, 1, page->length, report->out);
    fflush(report->out);
    free(text_take(page));
}

// The process is named unless it is simply the program that was run.
static bool is_one_of_several(const struct analysis *analysis, const struct finding *finding) {
    const string_list *own = &finding->process->arguments;
    return analysis->coverage.processes > 1 || own->count != analysis->arguments.count || analysis->recorded;
}

void text_report_update(struct text_report *report, struct analysis *analysis) {
    if (!analysis->findings.unshown)
        return;
    struct text page = {0};
    HASH_EACH (finding, analysis->findings.table) {
        if (!finding->shown_count && finding->standing == STANDING_NEW)
            add_finding(report, &page, finding, is_one_of_several(analysis, finding));
        finding->shown_count = finding->shown_count ? finding->shown_count : finding->count;
    }
    analysis->findings.unshown = 0;
    print(report, &page);
}

static void add_work(struct text *page, const struct coverage *coverage) {
    text_add_count(page, coverage->kernels, "kernel", "kernels");
    text_add(page, coverage->fills ? ", " : " and ");
    text_add_count(page, coverage->copies, "copy", "copies");
    if (coverage->fills) {
        text_add(page, " and ");
        text_add_count(page, coverage->fills, "memset", "memsets");
    }
    text_add(page, " on ");
    text_add_count(page, coverage->streams, "stream", "streams");
    if (coverage->processes > 1)
        text_add(page, " of %" PRIu64 " processes", coverage->processes);
    text_add(page, "; ");
    if (coverage->kernels) {
        text_add(page, "ranges known for %" PRIu64 " of ", coverage->kernels_known);
        text_add_count(page, coverage->kernels, "kernel", "kernels");
        if (coverage->kernels_known < coverage->kernels)
            text_add(page, " and guessed for the rest (%" PRIu64 " unordered with other work)",
                     coverage->unknown_unordered);
        text_add(page, ", ");
    }
}

static void add_accepted(struct text *page, const struct analysis *analysis, const struct gate *gate) {
    ARRAY_EACH (suppression, gate->suppressions) {
        if (!suppression->file)
            continue;
        text_add(page, "streamsan: %s ", suppression->hits ? "suppression" : "unused suppression");
        text_add_printable(page, suppression->file);
        text_add(page, ":%u, %s:", suppression->line,
                 suppression->kind == FINDING_KIND_LIMIT ? "*" : finding_kind_names[suppression->kind]);
        text_add_printable(page, suppression->pattern);
        if (suppression->hits) {
            text_add(page, ", matched ");
            text_add_count(page, suppression->hits, "time", "times");
        }
        text_add(page, "\n");
    }
    if (!gate->baseline.given)
        return;
    uint64_t known = 0;
    HASH_EACH (finding, analysis->findings.table)
        known += finding->standing == STANDING_IN_BASELINE;
    text_add(page, "streamsan: baseline: ");
    text_add_count(page, known, "known finding", "known findings");
    text_add(page, " not shown, %zu no longer seen\n", baseline_unseen(&gate->baseline));
}

static void add_summary(struct text *page, const struct analysis *analysis) {
    uint64_t blind_spots = coverage_blind_total(&analysis->coverage);
    uint64_t counts[SEVERITY_LIMIT] = {0};
    HASH_EACH (finding, analysis->findings.table)
        counts[finding->severity] += finding->standing == STANDING_NEW;
    text_add(page, "streamsan: ");
    text_add_count(page, counts[SEVERITY_ERROR], "error", "errors");
    text_add(page, ", ");
    text_add_count(page, counts[SEVERITY_WARNING], "warning", "warnings");
    if (counts[SEVERITY_NOTE]) {
        text_add(page, ", ");
        text_add_count(page, counts[SEVERITY_NOTE], "note", "notes");
    }
    text_add(page, " in ");
    add_work(page, &analysis->coverage);
    if (blind_spots)
        text_add_count(page, blind_spots, "blind spot", "blind spots");
    else
        text_add(page, "no blind spots");
    text_add(page, "%s\n", analysis->problems.count ? "; INCOMPLETE" : "");
}

void text_report_finish(struct text_report *report, struct analysis *analysis, const struct gate *gate) {
    struct text page = {0};
    text_report_update(report, analysis);
    HASH_EACH (finding, analysis->findings.table) {
        if (finding->standing == STANDING_NEW && finding->count > finding->shown_count) {
            text_add(&page, "in all, ");
            add_heading(report, &page, finding);
        }
    }
    if (report->lacked_lines)
        text_add(&page,
                 "streamsan: hint: compile with -g to see files and lines, and with -lineinfo for those in kernels\n");
    HASH_EACH (spot, analysis->coverage.blind_spots) {
        if (!spot->count)
            continue;
        char *what = blind_spot_text(spot);
        text_add(&page, "streamsan: blind spot: ");
        text_add_printable(&page, what);
        free(what);
        text_add(&page, " (");
        text_add_count(&page, spot->count, "time", "times");
        text_add(&page, ")\n");
    }
    add_accepted(&page, analysis, gate);
    ARRAY_EACH (remark, analysis->remarks)
        add_line(&page, "streamsan: ", *remark);
    ARRAY_EACH (problem, analysis->problems)
        add_line(&page, "streamsan: ", *problem);
    if (analysis_saw_work(analysis) || analysis->findings.table)
        add_summary(&page, analysis);
    if (analysis->guarded_pages && analysis->exit_status && !analysis->timed_out)
        text_add(&page, "streamsan: hint: the program failed while pages of its memory were guarded. If it works "
                        "alone, try --no-host-guard\n");
    print(report, &page);
}
