// streamsan --record: only saves traces, and leaves the program's exit status to its test suite.
#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "live/recorder.h"

static bool flush(void *recorder, bool periodic) {
    if (periodic)
        recorder_flush(recorder);
    return false;
}

int command_record(const struct options *options) {
    struct recorder recorder = {.folder = options->record};
    struct session session;
    if (!folder_create(options->record) || access(options->record, W_OK | X_OK) != 0) {
        complain("cannot record into %s: %s", options->record, strerror(errno));
        return STATUS_TOOL_FAILED;
    }
    if (!tracing_prepare(&session, options, true, recorder_take, &recorder))
        return STATUS_TOOL_FAILED;
    session.review = flush;
    tracing_announce(&session, options, RUN_RECORDED);
    struct end_record end = tracing_follow(&session, options, target_start(&session.target, options->operands, NULL));
    // A suite's other tests need not have the function.
    char *unmatched = tracing_unmatched_codelets(&session);
    if (recorder.any)
        tracing_add_problem(&session, unmatched);
    else
        free(unmatched);
    collector_close(&session.collector);
    ARRAY_EACH (problem, recorder.problems)
        complain("%s", *problem);
    if (!end.flags && session.target.has_descendants)
        complain("a child outlived the program without having used CUDA, and is not recorded");
    recorder_save_problems(&recorder);
    bool failed = recorder.problems.count;
    recorder_free(&recorder);
    int status = tracing_await(&session, &end);
    if (end.flags & END_TIMED_OUT)
        return STATUS_TIMED_OUT;
    target_die_alike(&session.target);
    return status || !failed ? status : STATUS_TOOL_FAILED;
}
