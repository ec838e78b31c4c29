// streamsan report: analyses saved traces.
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reporting.h"
#include "trace/file.h"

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

static int analyse(const struct options *options, const string_list *paths) {
    struct reporting reporting;
    reporting_start(&reporting, options);
    ARRAY_EACH (path, *paths) {
        char *problem = trace_read(*path, reporting_take, &reporting);
        analysis_end_run(&reporting.analysis);
        if (problem)
            analysis_problem(&reporting.analysis, "%s: %s", *path, problem);
        free(problem);
    }
    analysis_check_ranks(&reporting.analysis);
    reporting_finish(&reporting);
    int status = reporting_status(&reporting);
    analysis_free(&reporting.analysis);
    return status;
}

int command_report(const struct options *options) {
    string_list paths = {0};
    bool usable = true;
    for (char **operand = options->operands; *operand; operand++)
        usable &= add_traces(&paths, *operand);
    int status = usable && reporting_check_outputs(options, paths.items, paths.count) ? analyse(options, &paths)
                                                                                      : STATUS_TOOL_FAILED;
    ARRAY_EACH (path, paths)
        free(*path);
    ARRAY_FREE(paths);
    return status;
}
