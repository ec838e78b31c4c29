// Contexts, and the making and ending of streams and events.
#include <stdatomic.h>

#include "cuda/decode.h"
#include "cuda/decoders.h"
#include "cuda/kernels.h"
#include "cuda/pointers.h"

enum { REMEMBERED_CONTEXTS = 16 };

static atomic_uint generation;

static void define_context(uint64_t context, uint64_t alias_of, CUdevice device, enum context_kind kind) {
    struct context_record record = {{.type = RECORD_CONTEXT}, context, alias_of, (uint32_t)device, kind};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

// Defining a context again is harmless, so each thread just remembers the last few.
void contexts_note_current(CUcontext context) {
    static __thread struct {
        CUcontext contexts[REMEMBERED_CONTEXTS];
        unsigned count, generation;
    } seen;
    if (seen.generation != generation)
        seen = (__typeof__(seen)){.generation = generation};
    for (size_t i = 0; i < REMEMBERED_CONTEXTS; i++)
        if (seen.contexts[i] == context || !context)
            return;
    CUdevice device;
    if (!DRIVER_ASK(current_device, &device))
        return;
    seen.contexts[seen.count++ % REMEMBERED_CONTEXTS] = context;
    define_context(HANDLE(context), 0, device, CONTEXT_ORDINARY);
}

unsigned contexts_current_architecture(void) {
    CUdevice device;
    int major, minor;
    bool known = DRIVER_ASK(current_device, &device) &&
                 DRIVER_ASK(device_attribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) &&
                 DRIVER_ASK(device_attribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return known ? (unsigned)(major * 10 + minor) : 0;
}

void decode_context_end(CUcontext context) {
    struct api_call api = {.name = "cuCtxDestroy", .call.context = HANDLE(context)};
    api.call.began = api.call.ended = streamsan_now();
    pointers_forget_context(HANDLE(context));
    wait_forget_failure(HANDLE(context));
    wait_begin(&api, WAIT_CONTEXT, HANDLE(context), 0);
    wait_end(&api);
    api_emit_handle(&api, RECORD_CONTEXT_END, HANDLE(context), 0);
    generation++;
    kernels_doubt_handles();
}

void retain_primary_context(struct api_call *api) {
    const cuDevicePrimaryCtxRetain_params *p = api->parameters;
    define_context(HANDLE(*p->pctx), 0, p->dev, CONTEXT_PRIMARY);
}

void create_green_context(struct api_call *api) {
    const cuGreenCtxCreate_params *p = api->parameters;
    define_context(HANDLE(*p->phCtx), 0, p->dev, CONTEXT_GREEN);
}

void alias_green_context(struct api_call *api) {
    const cuCtxFromGreenCtx_params *p = api->parameters;
    if (HANDLE(*p->pContext) != HANDLE(p->hCtx))
        define_context(HANDLE(*p->pContext), HANDLE(p->hCtx), 0, CONTEXT_GREEN);
}

void create_stream(struct api_call *api) {
    const cuStreamCreate_params *p = api->parameters;
    api_emit_handle(api, RECORD_STREAM, HANDLE(*p->phStream),
                    p->Flags & CU_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : 0);
}

// Spelt out, since toolkits before 12.5 have no struct for this call.
void create_green_stream(struct api_call *api) {
    const struct {
        CUstream *stream;
        CUgreenCtx context;
    } *p = api->parameters;
    api->call.context = HANDLE(p->context);
    api_emit_handle(api, RECORD_STREAM, HANDLE(*p->stream), STREAM_NON_BLOCKING);
}

void create_event(struct api_call *api) {
    const cuEventCreate_params *p = api->parameters;
    api_emit_handle(api, RECORD_EVENT, HANDLE(*p->phEvent), p->Flags & CU_EVENT_INTERPROCESS ? EVENT_FOREIGN : 0);
}

// For calls whose only parameter is the handle that ends.
void end_handle(struct api_call *api) {
    api_emit_handle(api, api->decoder->detail, HANDLE(*(void **)api->parameters), 0);
}
