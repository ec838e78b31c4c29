// Stream operations that order work and touch no data: events, memory waits and semaphores.
#include <stdio.h>

#include "cuda/work.h"

void describe_event(struct api_call *api, enum record_type type, uint64_t stream, uint64_t event) {
    struct pair_record *record = work_add(api, type, sizeof *record, stream, 0);
    record->object = event;
}

void describe_marker(struct api_call *api, enum record_type type, uint64_t stream) {
    work_add(api, type, sizeof(struct handle_record), stream, 0);
}

// In a capture, only an external record or wait makes a node. The others make edges, which the graph's shape holds.
static void use_event(struct api_call *api, enum record_type type, CUevent event, bool external) {
    uint64_t stream = api_stream(api);
    struct capture capture = capture_of(stream);
    if (!capture.id) {
        describe_event(api, type, stream, HANDLE(event));
        work_submit(api, stream);
    } else if (external && capture.last) {
        nodes_describe(api, capture.last);
    }
}

void record_event(struct api_call *api) {
    const cuEventRecordWithFlags_params *p = api->parameters;
    use_event(api, RECORD_EVENT_RECORD, p->hEvent,
              api->decoder->flags & HAS_FLAGS && p->flags & CU_EVENT_RECORD_EXTERNAL);
}

void wait_for_event(struct api_call *api) {
    const cuStreamWaitEvent_params *p = api->parameters;
    use_event(api, RECORD_EVENT_WAIT, p->hEvent, p->Flags & CU_EVENT_WAIT_EXTERNAL);
}

void use_context_event(struct api_call *api) {
    const cuGreenCtxRecordEvent_params *p = api->parameters;
    struct pair_record record = {{.type = (uint16_t)api->decoder->detail},
                                 api_site(api, EVENT_WHOLE_CONTEXT),
                                 p->hCtx ? HANDLE(p->hCtx) : api->call.context,
                                 HANDLE(p->hEvent)};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

static void describe_value(struct api_call *api, enum record_type type, uint64_t stream, struct value_record value) {
    _Static_assert((int)CU_STREAM_WAIT_VALUE_NOR == (int)VALUE_NOR, "tests are numbered as in the driver");
    struct value_record *record = work_add(api, type, sizeof *record, stream, 0);
    record->address = value.address;
    record->value = value.value;
    record->size = value.size;
    record->test = type == RECORD_VALUE_WAIT ? value.test & 3 : 0;
}

static void use_value(struct api_call *api, struct value_record value) {
    describe_value(api, api->decoder->detail, api_stream(api), value);
    work_submit(api, api_stream(api));
}

void use_value32(struct api_call *api) {
    const cuStreamWaitValue32_v2_params *p = api->parameters;
    use_value(api, (struct value_record){.address = p->addr, .value = p->value, .size = 4, .test = p->flags});
}

void use_value64(struct api_call *api) {
    const cuStreamWaitValue64_v2_params *p = api->parameters;
    use_value(api, (struct value_record){.address = p->addr, .value = p->value, .size = 8, .test = p->flags});
}

void describe_values(struct api_call *api, uint64_t stream, const CUstreamBatchMemOpParams *operations, size_t count) {
    describe_marker(api, RECORD_MARKER, stream);
    for (const CUstreamBatchMemOpParams *one = operations; one < operations + count; one++) {
        CUstreamBatchMemOpType kind = one->operation;
        bool waits = kind == CU_STREAM_MEM_OP_WAIT_VALUE_32 || kind == CU_STREAM_MEM_OP_WAIT_VALUE_64;
        bool writes = kind == CU_STREAM_MEM_OP_WRITE_VALUE_32 || kind == CU_STREAM_MEM_OP_WRITE_VALUE_64;
        bool wide = kind == CU_STREAM_MEM_OP_WAIT_VALUE_64 || kind == CU_STREAM_MEM_OP_WRITE_VALUE_64;
        // Waits and writes are laid out alike.
        struct value_record value = {.address = one->waitValue.address,
                                     .value = wide ? one->waitValue.value64 : one->waitValue.value,
                                     .size = wide ? 8 : 4,
                                     .test = one->waitValue.flags};
        if (waits || writes)
            describe_value(api, waits ? RECORD_VALUE_WAIT : RECORD_VALUE_WRITE, stream, value);
        else if (kind != CU_STREAM_MEM_OP_BARRIER && kind != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES)
            count_unmodelled(api);
    }
}

void use_values(struct api_call *api) {
    const cuStreamBatchMemOp_v2_params *p = api->parameters;
    describe_values(api, api_stream(api), p->paramArray, p->count);
    work_submit(api, api_stream(api));
}

// A prefetch, for one, holds a place in its stream but is no access.
void mark_stream(struct api_call *api) {
    describe_marker(api, RECORD_MARKER, api_stream(api));
    work_submit(api, api_stream(api));
}

void wait_outside_cuda(struct api_call *api) {
    describe_marker(api, RECORD_FOREIGN_WAIT, api_stream(api));
    work_submit(api, api_stream(api));
}

void count_unmodelled(struct api_call *api) {
    char what[160];
    snprintf(what, sizeof what, "call not modelled: %s", api->name);
    blind_spot(what);
}
