#include "cuda/decode.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "cuda/decoders.h"

// Calls that the table lacks, those of later toolkits too, are judged by their names.
static const char *const harmless[] = {
    "cuStreamGet*",
    "cuStreamIs*",
    "cuStream*Attribute*",
    "cuStreamUpdateCaptureDependencies*",
    "cuGraphAdd*Dependencies*",
    "cuGraphAddEmptyNode",
    "cu*AsyncNotification",
};
static const char *const queueing[] = {
    "*_pt[sd][sz]",      "*Async*",
    "cuLaunch*",         "cuMemcpy*",
    "cuMemset*",         "cu64Mem[cs][pe]*",
    "*Synchronize*",     "cuStreamWait*",
    "cuGraphAdd*",       "cuGraph*SetParams*",
    "cuEGLStream*Frame", "cuGL*apBufferObject*",
    "cuSemaphore*",      "cuMultiKernel*",
    "cuCheckpoint*",     "cuStreamSetFlags*",
    "cuStreamCreate*",   "cuMulticastBind*",
    "cuStream*Capture*", "cuLogicalEndpointBind*",
};
static const struct decoder unmodelled = {.name = "", .exit = count_unmodelled};

static decode_step *preceding;
static __thread unsigned depth;
static __thread struct api_call current;

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

bool decode_bind(const char *function, struct bound_call *bound) {
    char name[128];
    bound->per_thread = ends_with(function, "_ptsz") || ends_with(function, "_ptds");
    snprintf(name, sizeof name, "%.*s", (int)(strlen(function) - (bound->per_thread ? strlen("_ptsz") : 0)), function);
    bound->name = function;
    bound->decoder = decoder_find(name);
    if (!bound->decoder && !matches_any(name, harmless, COUNT_OF(harmless)) &&
        matches_any(function, queueing, COUNT_OF(queueing)))
        bound->decoder = &unmodelled;
    return bound->decoder;
}

bool decode_bind_unreviewed(const char *function, struct bound_call *bound) {
    if (!decode_bind(function, bound) && !strstr(function, "Get"))
        bound->decoder = &unmodelled;
    return bound->decoder;
}

bool decode_is_launch(const struct bound_call *bound) {
    decode_step *step = bound->decoder->exit;
    return step == launch_kernel || step == launch_cooperative_kernel || step == launch_configured_kernel ||
           step == launch_old_kernel || step == launch_graph;
}

void decode_precede_with(decode_step *step) {
    preceding = step;
}

// Nested calls are the driver's own, or our queries.
void decode_enter(const struct bound_call *bound, const void *parameters, CUcontext context) {
    if (depth++)
        return;
    streamsan_driver_entered();
    current = (struct api_call){0};
    if (!streamsan_active())
        return;
    current.decoder = bound->decoder;
    current.name = bound->name;
    current.per_thread = bound->per_thread;
    current.parameters = (void *)parameters;
    current.call.began = current.call.ended = streamsan_now();
    current.call.context = HANDLE(context);
    if (preceding)
        preceding(&current);
    if (bound->decoder->enter) {
        int saved_errno = errno;
        contexts_note_current(context);
        bound->decoder->enter(&current);
        errno = saved_errno;
    }
}

void decode_exit(CUcontext context, CUresult result) {
    if (depth != 1) {
        depth -= depth > 0;
        return;
    }
    const struct decoder *decoder = current.decoder;
    if (decoder) {
        int saved_errno = errno;
        current.result = result;
        current.call.ended = streamsan_now();
        current.call.context = HANDLE(context);
        contexts_note_current(context);
        wait_end(&current);
        if (result != CUDA_SUCCESS)
            wait_note_failure(&current);
        if (decoder->exit && (result == CUDA_SUCCESS || decoder->flags & SEES_FAILURE))
            decoder->exit(&current);
        if (current.site_taken && result == CUDA_SUCCESS)
            wait_forget_polls();
        errno = saved_errno;
    }
    streamsan_driver_left();
    depth = 0;
}

const struct api_call *api_in_progress(void) {
    return depth && current.decoder ? &current : NULL;
}

struct call api_site(struct api_call *api, uint32_t flags) {
    if (!api->site_taken) {
        api->call.thread = streamsan_thread();
        api->call.name = streamsan_name(api->name);
        api->call.stack = streamsan_stack();
        api->site_taken = true;
    }
    struct call call = api->call;
    call.flags = flags;
    return call;
}

uint64_t api_stream_handle(const struct api_call *api, CUstream stream) {
    return stream ? HANDLE(stream) : api->per_thread ? STREAM_HANDLE_PER_THREAD : STREAM_HANDLE_LEGACY;
}

uint64_t api_stream(const struct api_call *api) {
    size_t end = api->decoder->stream_end;
    return api_stream_handle(api, end ? *(CUstream *)((char *)api->parameters + end - sizeof(CUstream)) : NULL);
}

void api_emit_handle(struct api_call *api, enum record_type type, uint64_t handle, uint32_t flags) {
    struct handle_record record = {{.type = type}, api_site(api, flags), handle};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

void blind_spot(const char *what) {
    streamsan_emit_text(RECORD_BLIND_SPOT, 0, what);
}
