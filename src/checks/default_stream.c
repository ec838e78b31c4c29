// Uses of the legacy default stream, for projects that forbid it.
#include "checks/wording.h"

void default_stream_check(struct checks *checks, const struct record *record, const struct order_step *step) {
    if (!step->stream || step->stream->label.kind != STREAM_LEGACY)
        return;
    const struct call *call = record_call(record);
    const struct kernel *kernel =
        record->type == RECORD_LAUNCH
            ? kernels_find(&checks->process.kernels, ((const struct launch_record *)record)->kernel)
            : NULL;
    uint64_t key = finding_key("default-stream-use", process_stack(&checks->process, call, kernel)->site, 0);
    struct finding *finding = checks_report(checks, key, FINDING_DEFAULT_STREAM_USE, SEVERITY_NOTE, 1);
    if (!finding)
        return;
    finding->message = alloc_string("work is sent to the legacy default stream");
    cite_call(checks, finding, "queued", call, &step->stream->label);
    finding->why = alloc_string("it waits for every blocking stream of its context, and holds them all up");
    finding->fix = alloc_string("pass a stream of your own, with the Async form of a copy or memset, "
                                "or compile with --default-stream per-thread");
}
