#include "report/sarif.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/files.h"
#include "base/text.h"
#include "checks/blind_spots.h"
#include "report/json.h"
#include "report/manual.h"

// In a message, braces mark arguments and brackets links.
static json_t *message_of(const char *string) {
    struct text text = {0};
    for (; *string; string++) {
        if (strchr("{}[]", *string))
            text_add(&text, "%c", *string == '{' || *string == '}' ? *string : '\\');
        text_add_bytes(&text, string, 1);
    }
    char *escaped = text_take(&text);
    json_t *message = json_pack("{so}", "text", json_text(escaped));
    free(escaped);
    return message;
}

// Resolves . and .. by the text alone, since the file need not exist here.
static char *tidy_path(const char *path) {
    struct text tidy = {0};
    text_add(&tidy, "%s", *path == '/' ? "/" : "");
    for (size_t floor = tidy.length; *path; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        bool up = length == 2 && starts_with(path, "..");
        if (up && tidy.length > floor) {
            while (--tidy.length > floor && tidy.chars[tidy.length - 1] != '/')
                continue;
        } else if (length && !(length == 1 && *path == '.')) {
            text_add(&tidy, "%.*s/", (int)length, path);
            floor = up ? tidy.length : floor;
        }
        path += length;
    }
    tidy.chars[tidy.length - (tidy.length > 0)] = '\0';
    return text_take(&tidy);
}

// A trace holds paths below the program's working directory as relative to it.
static json_t *artifact_of(const char *file, const char *directory, const char *root) {
    char *joined = *file == '/' || !*directory ? alloc_string(file) : alloc_format("%s/%s", directory, file);
    char *tidy = tidy_path(joined);
    const char *path = path_below(tidy, root);
    struct text uri = {0};
    text_add(&uri, "%s", *path == '/' ? "file://" : "");
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        text_add(&uri, (*next < 0x80 && isalnum(*next)) || strchr("/-._~", *next) ? "%c" : "%%%02X", *next);
    json_t *artifact = json_pack("{ss ss*}", "uri", uri.chars, "uriBaseId", *path == '/' ? NULL : "%SRCROOT%");
    free(uri.chars);
    free(tidy);
    free(joined);
    return artifact;
}

// Code scanning drops a result that has no file, so the binary stands in for an unknown source.
static json_t *location_of(const struct finding *finding, const struct frame *top, const char *role, const char *root) {
    const string_list *arguments = &finding->process->arguments;
    const char *file = top && top->place.line ? top->file : top ? top->module : "";
    if (!*file)
        file = arguments->count && *arguments->items[0] ? path_basename(arguments->items[0]) : "unknown";
    json_t *location = json_pack("{s{so s{sI}}}", "physicalLocation", "artifactLocation",
                                 artifact_of(file, finding->process->directory, root), "region", "startLine",
                                 (json_int_t)(top && top->place.line ? top->place.line : 1));
    if (role)
        json_object_set_new(location, "message", message_of(role));
    return location;
}

// It can show only the repository's files, so the user's line stands for a package's.
static const struct frame *users_frame(const struct citation *citation) {
    return stack_frame(citation->stack, citation->stack->first);
}

static void add_related(json_t *related, json_t *location, size_t id) {
    json_object_set_new(location, "id", json_integer((json_int_t)id));
    json_array_append_new(related, location);
}

static json_t *related_locations_of(const struct finding *finding, const char *root) {
    json_t *related = json_array();
    for (size_t i = 0; i < finding->citations.count; i++) {
        const struct citation *citation = &finding->citations.items[i];
        const struct frame *top = citation_top(finding, citation);
        if (i != finding->primary)
            add_related(related, location_of(finding, users_frame(citation), citation->role, root), i + 1);
        if (top != users_frame(citation))
            add_related(related, location_of(finding, top, citation->role, root), finding->citations.count + i + 1);
    }
    return related;
}

static json_t *full_message_of(const struct finding *finding) {
    char *message = finding_message(finding);
    name_list tests = finding_tests(finding);
    char *full = alloc_format("%s.\nWhy: %s.\nFix: %s.%s%s", message, finding->why, finding->fix,
                              tests.count ? "\nTest: " : "", tests.count ? tests.items[0] : "");
    ARRAY_FREE(tests);
    json_t *object = message_of(full);
    free(full);
    free(message);
    return object;
}

// GitHub's upload adds a primaryLocationLineHash of its own making, and warns of any other.
static json_t *result_of(const struct finding *finding, const struct gate *gate, const char *root) {
    const struct citation *primary = finding->citations.count ? &finding->citations.items[finding->primary] : NULL;
    const char *state = finding->standing == STANDING_IN_BASELINE ? "unchanged" : "new";
    return json_pack(
        "{ss si ss so s[o] so s{so} sI ss* s{so}}", "ruleId", finding_kind_names[finding->kind], "ruleIndex",
        finding->kind, "level", severity_names[finding->severity], "message", full_message_of(finding), "locations",
        location_of(finding, primary ? users_frame(primary) : NULL, primary ? primary->role : NULL, root),
        "relatedLocations", related_locations_of(finding, root), "partialFingerprints", "streamsanId/v1",
        json_sprintf("%08" PRIx32, finding_id(finding)), "occurrenceCount", (json_int_t)finding->count, "baselineState",
        gate->baseline.given ? state : NULL, "properties", "tests", json_tests_of(finding));
}

static json_t *rules(void) {
    json_t *list = json_array();
    for (enum finding_kind kind = 0; kind < FINDING_KIND_LIMIT; kind++) {
        char *summary = manual_summary(kind), *section = manual_section(kind);
        json_array_append_new(list, json_pack("{ss so so so}", "id", finding_kind_names[kind], "shortDescription",
                                              message_of(summary), "fullDescription", message_of(summary), "help",
                                              message_of(section)));
        free(summary);
        free(section);
    }
    return list;
}

static json_t *invocation_of(const struct analysis *analysis) {
    json_t *notices = json_array();
    ARRAY_EACH (problem, analysis->problems)
        json_array_append_new(notices, json_pack("{ss so}", "level", "error", "message", message_of(*problem)));
    HASH_EACH (spot, analysis->coverage.blind_spots) {
        char *what = blind_spot_text(spot), *text = alloc_format("blind spot: %s (%" PRIu64 ")", what, spot->count);
        free(what);
        if (spot->count)
            json_array_append_new(notices, json_pack("{ss so}", "level", "note", "message", message_of(text)));
        free(text);
    }
    return json_pack("{sb so}", "executionSuccessful", !analysis->problems.count, "toolExecutionNotifications",
                     notices);
}

void sarif_write(FILE *out, const struct analysis *analysis, const struct gate *gate) {
    char *root = repository_root();
    json_t *results = json_array();
    HASH_EACH (finding, analysis->findings.table)
        if (finding->standing != STANDING_SUPPRESSED)
            json_array_append_new(results, result_of(finding, gate, root));
    json_print(out, json_pack("{ss ss s[{s{s{ss ss so}} s[o] so}]}", "$schema",
                              "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
                              "driver", "name", "streamsan", "semanticVersion", STREAMSAN_VERSION, "rules", rules(),
                              "invocations", invocation_of(analysis), "results", results));
    free(root);
}
