#include "report/junit.h"

#include <inttypes.h>

#include "base/text.h"
#include "checks/blind_spots.h"
#include "report/finding_text.h"

struct suite {
    struct text cases;
    size_t tests, failures, errors, skipped;
};

// Lines are escaped one by one, since XML can hold no other control character, even as an entity.
static void add_xml(struct text *xml, const char *string) {
    while (*string) {
        size_t length = strcspn(string, "\n");
        char *line = alloc_format("%.*s", (int)length, string);
        struct text printable = {0};
        text_add_printable(&printable, line);
        for (size_t i = 0; i < printable.length; i++)
            text_add(xml, strchr("<>&\"'", printable.chars[i]) ? "&#%d;" : "%c", printable.chars[i]);
        text_add(xml, "%s", string[length] ? "\n" : "");
        string += length + (string[length] != '\0');
        free(printable.chars);
        free(line);
    }
}

// `outcome` is failure, error or skipped; or NULL for a pass.
static void add_case(struct suite *suite, const char *group, const char *name, const char *outcome, const char *message,
                     const char *details) {
    struct text *xml = &suite->cases;
    suite->tests++;
    text_add(xml, "    <testcase classname=\"streamsan.%s\" name=\"", group);
    add_xml(xml, name);
    text_add(xml, "\" time=\"0\">\n");
    if (outcome) {
        ++*(*outcome == 'f' ? &suite->failures : *outcome == 'e' ? &suite->errors : &suite->skipped);
        text_add(xml, "      <%s message=\"", outcome);
        add_xml(xml, message);
        text_add(xml, "\">");
    } else {
        text_add(xml, "      <system-out>");
    }
    add_xml(xml, details);
    text_add(xml, "</%s>\n    </testcase>\n", outcome ? outcome : "system-out");
}

static void add_finding(struct suite *suite, const struct finding *finding, const struct gate *gate) {
    name_list tests = finding_tests(finding);
    char *name = alloc_format("%s %08" PRIx32 "%s%s", finding_kind_names[finding->kind], finding_id(finding),
                              tests.count ? " in " : "", tests.count ? tests.items[0] : "");
    ARRAY_FREE(tests);
    char *message = finding_message(finding), *details = text_of_finding(finding);
    bool known = finding->standing == STANDING_IN_BASELINE;
    add_case(suite, finding_kind_names[finding->kind], name,
             gate_fails(gate, finding) ? "failure"
             : known                   ? "skipped"
                                       : NULL,
             known ? "in the baseline" : message, details);
    free(name);
    free(message);
    free(details);
}

static void add_run(struct suite *suite, const struct analysis *analysis, const struct gate *gate) {
    struct text problems = {0}, spots = {0};
    ARRAY_EACH (problem, analysis->problems)
        text_add(&problems, "%s\n", *problem);
    HASH_EACH (spot, analysis->coverage.blind_spots) {
        char *what = blind_spot_text(spot);
        if (spot->count)
            text_add(&spots, "%s (%" PRIu64 ")\n", what, spot->count);
        free(what);
    }
    add_case(suite, "run", "the trace is complete", problems.length ? "error" : NULL, "the trace is incomplete",
             problems.length ? problems.chars : "");
    add_case(suite, "run", "blind spots", spots.length && gate->policy.blind_spots ? "failure" : NULL,
             "some work could not be checked", spots.length ? spots.chars : "");
    free(problems.chars);
    free(spots.chars);
}

void junit_write(FILE *out, const struct analysis *analysis, const struct gate *gate) {
    struct suite suite = {0};
    add_run(&suite, analysis, gate);
    HASH_EACH (finding, analysis->findings.table)
        if (finding->standing != STANDING_SUPPRESSED)
            add_finding(&suite, finding, gate);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"streamsan\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n"
        "%s  </testsuite>\n</testsuites>\n",
        suite.tests, suite.failures, suite.errors, suite.skipped, suite.cases.chars);
    free(suite.cases.chars);
}
