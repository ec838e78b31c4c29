// Uses of the legacy default stream, for projects that forbid it.
#include "checks/wording.h"

static bool is_wanted(const struct check_options *options) {
    return options->default_stream;
}

static void on_record(struct checks *checks, void *state, const struct record *record, const struct order_step *step) {
    (void)state;
    if (!step->stream || step->stream->kind != STREAM_LEGACY)
        return;
    const struct call *call = record_call(record);
    const struct kernel *kernel = process_kernel_of(checks->process, record);
    uint64_t key = key_of_sites(checks, "default-stream-use", process_stack(checks->process, call->stack, kernel)->site,
                                site_of_word(0));
    struct finding *finding = checks_report(checks, key, FINDING_DEFAULT_STREAM_USE, SEVERITY_NOTE);
    if (!finding)
        return;
    finding->message = alloc_string("work is sent to the legacy default stream");
    cite_call(checks, finding, "queued", call, step->stream);
    finding->why = alloc_string("it waits for every blocking stream of its context, and holds them all up");
    finding->fix = alloc_string("pass a stream of your own, with the Async form of a copy or memset, "
                                "or compile with --default-stream per-thread");
}

const struct check default_stream_check = {
    .is_wanted = is_wanted,
    .record_types = RECORD_TYPES(RECORD_LAUNCH, RECORD_TRANSFER, RECORD_EVENT_RECORD, RECORD_EVENT_WAIT,
                                 RECORD_HOST_FUNCTION, RECORD_VALUE_WAIT, RECORD_VALUE_WRITE, RECORD_FOREIGN_WAIT,
                                 RECORD_MARKER, RECORD_STREAM_ALLOC, RECORD_STREAM_FREE, RECORD_GRAPH_LAUNCH),
    .record = on_record};
