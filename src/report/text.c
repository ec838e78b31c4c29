#include "report/text.h"

#include <inttypes.h>

#include "checks/blind_spots.h"
#include "report/groups.h"

struct text_report text_report_to(FILE *out, bool is_terminal, struct text_style style, const struct gate *gate) {
    const char *refused = getenv("NO_COLOR");
    style.colour = is_terminal && terminal_takes_escapes() && !(refused && *refused);
    return (struct text_report){.out = out, .style = style, .gate = gate};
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

static bool is_worth_showing(const struct text_report *report, const struct finding *finding) {
    return finding->standing == STANDING_NEW &&
           (!finding->needs_no_fix || report->style.verbose || gate_fails(report->gate, finding));
}

static bool lacks_lines(const struct finding *finding) {
    ARRAY_EACH (citation, finding->citations) {
        const struct frame *top = citation_top(finding, citation);
        if (top && !top->place.line && !citation->stack->library)
            return true;
    }
    return false;
}

static const char *waiting_place(const struct finding *leader) {
    const char *place = "";
    ARRAY_EACH (citation, leader->citations)
        place = citation->place ? citation->place : place;
    return place;
}

// Only first sightings are compared, so this says no more than what the wait would have done then.
static void add_group(const struct text_report *report, struct text *page, const struct finding *leader,
                      const finding_list *fresh) {
    const char *place = waiting_place(leader);
    ARRAY_EACH (member, *fresh) {
        if ((*member)->shown_under != leader->key)
            continue;
        if (place) {
            text_add(page, "  that wait, put just before ");
            text_add_printable(page, place);
            text_add(page, ", would also have ordered:\n");
        }
        text_add(page, "    ");
        finding_text_add_brief(page, report->style, *member);
        text_add(page, "\n");
        place = NULL;
    }
}

static void add_fresh(struct text_report *report, struct text *page, const struct analysis *analysis,
                      const finding_list *fresh) {
    ARRAY_EACH (next, *fresh) {
        const struct finding *finding = *next, *leader = TABLE_FIND(analysis->findings.table, finding->shown_under);
        report->lacked_lines |= lacks_lines(finding);
        if (!leader) {
            finding_text_add(page, report->style, finding, is_one_of_several(analysis, finding));
            add_group(report, page, finding, fresh);
            text_add(page, "\n");
        } else if (leader->shown_count) {
            finding_text_add_brief(page, report->style, finding);
            text_add(page, "; the wait that %08" PRIx32 " lacks, put just before ", finding_id(leader));
            text_add_printable(page, waiting_place(leader));
            text_add(page, ", would have ordered it too\n");
        }
    }
}

void text_report_update(struct text_report *report, struct analysis *analysis) {
    if (!analysis->findings.unshown)
        return;
    struct text page = {0};
    finding_list fresh = {0};
    HASH_EACH (finding, analysis->findings.table)
        if (!finding->shown_count && is_worth_showing(report, finding))
            ARRAY_PUSH(fresh, finding);
    if (!report->style.verbose)
        groups_form(&fresh, &analysis->findings);
    add_fresh(report, &page, analysis, &fresh);
    ARRAY_EACH (finding, fresh) {
        name_list tests = finding_tests(*finding);
        (*finding)->shown_count = (*finding)->count;
        (*finding)->shown_tests = tests.count;
        ARRAY_FREE(tests);
    }
    ARRAY_FREE(fresh);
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

static uint64_t shown_count_of(const struct text_report *report, const struct blind_spot *spot) {
    return report->style.verbose || report->gate->policy.blind_spots ? spot->count : blind_spot_weight(spot);
}

static void add_blind_spot(struct text *page, const struct blind_spot *spot, uint64_t count, size_t others) {
    char *what = blind_spot_text(spot);
    text_add(page, "streamsan: blind spot: ");
    text_add_printable(page, what);
    text_add(page, " (");
    text_add_count(page, count, "time", "times");
    text_add(page, ")");
    if (others)
        text_add(page, "; --verbose lists %zu more in kernels", others);
    text_add(page, "\n");
    free(what);
}

// A framework's kernels bring many reasons, of which the commonest will do.
static void add_blind_spots(const struct text_report *report, struct text *page, const struct coverage *coverage) {
    const struct blind_spot *commonest = NULL;
    size_t reasons = 0;
    HASH_EACH (spot, coverage->blind_spots) {
        uint64_t count = shown_count_of(report, spot);
        if (count && (report->style.verbose || !blind_spot_is_kernels(spot))) {
            add_blind_spot(page, spot, count, 0);
        } else if (count) {
            commonest = commonest && shown_count_of(report, commonest) >= count ? commonest : spot;
            reasons++;
        }
    }
    if (commonest)
        add_blind_spot(page, commonest, shown_count_of(report, commonest), reasons - 1);
}

static void add_blind_total(const struct text_report *report, struct text *page, const struct coverage *coverage) {
    uint64_t shown = 0, total = coverage_blind_total(coverage);
    HASH_EACH (spot, coverage->blind_spots)
        shown += shown_count_of(report, spot);
    if (!total)
        text_add(page, "no blind spots");
    else
        text_add_count(page, shown ? shown : total, "blind spot", "blind spots");
    if (shown && shown < total)
        text_add(page, ", and %" PRIu64, total - shown);
    text_add(page, "%s", shown < total ? " where nothing else ran" : "");
}

static void add_summary(const struct text_report *report, struct text *page, const struct analysis *analysis) {
    uint64_t counts[SEVERITY_LIMIT] = {0};
    HASH_EACH (finding, analysis->findings.table)
        counts[finding->severity] += is_worth_showing(report, finding);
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
    add_blind_total(report, page, &analysis->coverage);
    text_add(page, "%s\n", analysis->problems.count ? "; INCOMPLETE" : "");
}

static void add_later_sightings(const struct text_report *report, struct text *page, const struct finding *finding) {
    name_list tests = finding_tests(finding);
    if (report->style.verbose && finding->count > finding->shown_count) {
        text_add(page, "in all, ");
        finding_text_add_heading(page, report->style, finding);
    }
    if (tests.count > finding->shown_tests && !finding->shown_under) {
        text_add(page, "streamsan: %08" PRIx32 " was seen again\n", finding_id(finding));
        finding_text_add_tests(page, report->style, &tests, finding->shown_tests);
    }
    ARRAY_FREE(tests);
}

void text_report_finish(struct text_report *report, struct analysis *analysis) {
    struct text page = {0};
    text_report_update(report, analysis);
    HASH_EACH (finding, analysis->findings.table)
        if (is_worth_showing(report, finding))
            add_later_sightings(report, &page, finding);
    if (report->lacked_lines)
        text_add(&page,
                 "streamsan: hint: compile with -g to see files and lines, and with -lineinfo for those in kernels\n");
    add_blind_spots(report, &page, &analysis->coverage);
    add_accepted(&page, analysis, report->gate);
    ARRAY_EACH (remark, analysis->remarks)
        text_add_line(&page, "streamsan: ", *remark);
    ARRAY_EACH (problem, analysis->problems)
        text_add_line(&page, "streamsan: ", *problem);
    if (analysis_saw_work(analysis) || analysis->findings.table)
        add_summary(report, &page, analysis);
    if (analysis->guarded_pages && analysis->exit_status && !analysis->timed_out)
        text_add(&page, "streamsan: hint: the program failed while pages of its memory were guarded. If it works "
                        "alone, try --no-host-guard\n");
    print(report, &page);
}
