#include "live/provoke/earlier_run.h"

#include <errno.h>

#include "base/text.h"
#include "report/json.h"
#include "trace/file.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

// A trace that was cut short still serves, as far as it goes.
static json_t *analyse_trace(const char *path, char **problem) {
    struct analysis analysis = {0};
    char *damage = trace_read(path, analysis_take, &analysis), *text = NULL;
    size_t size = 0;
    analysed_run_end(&analysis.run);
    FILE *memory = damage && !analysis.findings.table ? NULL : open_memstream(&text, &size);
    if (memory) {
        json_report_write(memory, &analysis, &(struct gate){0});
        fclose(memory);
    }
    json_t *report = text ? json_loadb(text, size, 0, NULL) : NULL;
    if (!report)
        *problem = alloc_format("%s is neither a JSON report nor a usable trace: %s", path,
                                damage ? damage : "its report cannot be made");
    free(text);
    free(damage);
    analysis_free(&analysis);
    return report;
}

static int first_character(FILE *file) {
    int first = getc(file);
    while (first > 0 && (strchr(byte_order_mark, first) || strchr(" \t\r\n", first)))
        first = getc(file);
    return ungetc(first, file);
}

json_t *earlier_run_read(const char *path, char **problem) {
    FILE *file = fopen(path, "re");
    int first = file ? first_character(file) : EOF;
    json_t *report = NULL;
    json_error_t error;
    if (!file || ferror(file))
        *problem = alloc_format("cannot read %s: %s", path, strerror(errno));
    else if (first != '{')
        report = analyse_trace(path, problem);
    else if (!(report = json_loadf(file, 0, &error)))
        *problem = alloc_format("%s:%d: not valid JSON: %s", path, error.line, error.text);
    if (file)
        fclose(file);
    if (report && !json_is_array(json_object_get(report, "findings"))) {
        *problem = alloc_format("%s has no list of findings, so it is not a report from --json", path);
        json_decref(report);
        return NULL;
    }
    return report;
}
