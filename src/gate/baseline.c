#include "gate/baseline.h"

#include <errno.h>
#include <jansson.h>

#include "base/files.h"

struct baseline_entry {
    uint32_t id;
    enum severity severity;
    bool seen;
    bool may_be_former; // it comes from a report that has no former ids, so it may be one
    UT_hash_handle hh;
};

static bool add_entry(struct baseline *baseline, const json_t *finding) {
    const char *id = json_string_value(json_object_get(finding, "id"));
    const char *severity_name = json_string_value(json_object_get(finding, "severity"));
    enum severity severity = severity_name ? severity_named(severity_name) : SEVERITY_LIMIT;
    if (!id || strlen(id) != 8 || strspn(id, "0123456789abcdefABCDEF") != 8 || severity == SEVERITY_LIMIT)
        return false;
    uint32_t number = (uint32_t)strtoul(id, NULL, 16);
    struct baseline_entry *entry = TABLE_FIND(baseline->entries, number);
    if (!entry) {
        entry = NEW(struct baseline_entry);
        entry->id = number;
        TABLE_ADD(baseline->entries, id, entry);
    }
    entry->severity = severity > entry->severity ? severity : entry->severity;
    entry->may_be_former |= !json_object_get(finding, "former_ids");
    const json_t *repeats = json_object_get(finding, "repeats");
    bool good = true;
    for (size_t i = 0; good && i < json_array_size(repeats); i++)
        good = add_entry(baseline, json_array_get(repeats, i));
    return good;
}

static char *read_report(struct baseline *baseline, const json_t *report) {
    const json_t *findings = json_object_get(report, "findings"), *version = json_object_get(report, "version");
    if (json_is_integer(version) && json_integer_value(version) > REPORT_VERSION)
        return alloc_string("it was written by a newer streamsan");
    if (!json_is_array(findings) || !json_is_integer(version))
        return alloc_string("it is not a report written by --json");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!add_entry(baseline, json_array_get(findings, i)))
            return alloc_format("finding %zu lacks a valid id or severity", i + 1);
    return NULL;
}

char *baseline_parse(struct baseline *baseline, const char *text) {
    json_error_t error;
    json_t *report = json_loads(text, 0, &error);
    baseline->given = true;
    char *problem = report ? read_report(baseline, report) : alloc_format("line %d: %s", error.line, error.text);
    json_decref(report);
    return problem;
}

char *baseline_load(struct baseline *baseline, const char *path) {
    char *text = file_read_text(path);
    char *fault = text ? baseline_parse(baseline, text)
                       : alloc_string(errno == EILSEQ ? "it is not a report written by --json" : strerror(errno));
    char *problem = fault ? alloc_format("cannot use %s as a baseline: %s", path, fault) : NULL;
    free(fault);
    free(text);
    return problem;
}

static bool accepts(struct baseline *baseline, uint32_t id, bool is_former, enum severity severity) {
    struct baseline_entry *entry = TABLE_FIND(baseline->entries, id);
    if (!entry || (is_former && !entry->may_be_former))
        return false;
    entry->seen = true;
    return entry->severity >= severity;
}

bool baseline_knows(struct baseline *baseline, const struct finding *finding) {
    bool known = accepts(baseline, finding_id(finding), false, finding->severity);
    ARRAY_EACH (id, finding->dossier->former_ids)
        known |= accepts(baseline, *id, true, finding->severity);
    return known;
}

size_t baseline_unseen(const struct baseline *baseline) {
    size_t count = 0;
    HASH_EACH (entry, baseline->entries)
        count += !entry->seen;
    return count;
}

void baseline_free(struct baseline *baseline) {
    TABLE_FREE(baseline->entries, free);
}
