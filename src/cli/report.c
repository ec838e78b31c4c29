// streamsan report: analyses saved traces.
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/look_ahead.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "trace/merge.h"

static int is_trace_name(const struct dirent *entry) {
    return ends_with(entry->d_name, ".trace");
}

static bool add_traces(string_list *paths, const char *operand) {
    struct stat status;
    struct dirent **entries = NULL;
    int count = stat(operand, &status) != 0 ? -1
                : S_ISDIR(status.st_mode)   ? scandir(operand, &entries, is_trace_name, alphasort)
                                            : 1;
    if (count <= 0)
        complain("%s: %s", operand, count ? strerror(errno) : "no *.trace file in this folder, so nothing was traced");
    for (int i = 0; i < count; i++) {
        ARRAY_PUSH(*paths, entries ? alloc_format("%s/%s", operand, entries[i]->d_name) : alloc_string(operand));
        if (entries)
            free(entries[i]);
    }
    free(entries);
    return count > 0;
}

struct reading {
    struct reporting reporting;
    const string_list *paths;
    struct look_ahead ahead;
    struct analysed_run *runs; // one for each
    _Atomic uint64_t bytes_read;
};

static void take(void *self, size_t trace, const struct record *record) {
    struct reading *reading = self;
    analysed_run_take(&reading->runs[trace], record);
}

static void end_trace(void *self, size_t trace, const char *problem) {
    struct reading *reading = self;
    analysed_run_end(&reading->runs[trace]);
    if (problem)
        analysis_problem(&reading->reporting.analysis, "%s: %s", reading->paths->items[trace], problem);
}

static int analyse(struct reading *reading, const string_list *paths) {
    struct analysis *analysis = &reading->reporting.analysis;
    struct stat status;
    // A closed pipe or a file size limit must cost that one output, and not the others or the exit status.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, nvdisasm's exit status would be lost
    reporting_start(&reading->reporting);
    uint64_t total = 0;
    ARRAY_EACH (path, *paths)
        total += stat(*path, &status) == 0 ? (uint64_t)status.st_size : 0;
    progress_begin("analysing", &reading->bytes_read, total);
    reading->paths = paths;
    reading->runs = alloc_zeroed(paths->count * sizeof *reading->runs);
    for (size_t i = 0; i < paths->count; i++)
        reading->runs[i] = (struct analysed_run){analysis, .number = i};
    reading->ahead = (struct look_ahead){analysis->disassembler, paths->items, paths->count};
    look_ahead_arrange(&reading->ahead);
    traces_merge(paths->items, paths->count, (struct merge_sink){take, end_trace, reading, &reading->bytes_read});
    free(reading->runs);
    analysis_check_ranks(analysis);
    reporting_finish(&reading->reporting);
    return reporting_status(&reading->reporting);
}

int command_report(const struct options *options) {
    string_list paths = {0};
    bool usable = true;
    for (char **operand = options->operands; *operand; operand++)
        usable &= add_traces(&paths, *operand);
    struct reading reading = {0};
    usable = usable && reporting_prepare(&reading.reporting, options, paths.items, paths.count);
    int status = usable ? analyse(&reading, &paths) : STATUS_TOOL_FAILED;
    reporting_free(&reading.reporting);
    ARRAY_EACH (path, paths)
        free(*path);
    ARRAY_FREE(paths);
    return status;
}
