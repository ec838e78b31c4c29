// Calls through which the host waits for work, or asks about it.
#include <stdatomic.h>

#include "cuda/decode.h"
#include "cuda/decoders.h"
#include "cuda/pollers.h"

// A thread that has polled in vain for this long is reported once as waiting, so that a hang can name it.
enum { STUCK_POLL_NANOSECONDS = 250000000 };

static __thread struct {
    uint64_t failing_since;
    bool reported;
} polls;

static void send_wait(struct api_call *api, enum record_type type, enum wait_scope scope, uint64_t handle,
                      uint32_t flags) {
    api->wait = (struct wait_record){{.type = type}, api_site(api, flags), handle, scope, 0};
    streamsan_emit(&api->wait.head, sizeof api->wait, NULL, 0);
}

void wait_begin(struct api_call *api, enum wait_scope scope, uint64_t handle, uint32_t flags) {
    api->waiting = true;
    send_wait(api, RECORD_WAIT_BEGIN, scope, handle, flags);
}

void wait_end(struct api_call *api) {
    uint32_t flags = api->wait.call.flags | (api->result == CUDA_SUCCESS ? 0 : WAIT_FAILED);
    bool own_record_follows = flags & WAIT_TEACHES_NOTHING && !(flags & WAIT_FAILED);
    if (api->waiting && !own_record_follows)
        send_wait(api, RECORD_WAIT_END, api->wait.scope, api->wait.handle, flags);
}

// By cuda.h, these leave the context unusable.
static bool is_sticky(CUresult result) {
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static _Atomic uint64_t failed_context; // the latest

bool decode_context_has_failed(CUcontext context) {
    return context && HANDLE(context) == failed_context;
}

void wait_forget_failure(uint64_t context) {
    atomic_compare_exchange_strong(&failed_context, &context, 0);
}

// None of the context's work runs after such an error, so the host may look at what it left.
void wait_note_failure(struct api_call *api) {
    if (!is_sticky(api->result) || !api->call.context)
        return;
    failed_context = api->call.context;
    send_wait(api, RECORD_WAIT_BEGIN, WAIT_CONTEXT, api->call.context, 0);
    send_wait(api, RECORD_WAIT_END, WAIT_CONTEXT, api->call.context, 0);
}

void wait_forget_polls(void) {
    polls.failing_since = 0;
    polls.reported = false;
}

void enter_stream_wait(struct api_call *api) {
    wait_begin(api, WAIT_STREAM, api_stream(api), 0);
}

void enter_event_wait(struct api_call *api) {
    const cuEventSynchronize_params *p = api->parameters;
    wait_begin(api, WAIT_EVENT, HANDLE(p->hEvent), 0);
}

void enter_context_wait(struct api_call *api) {
    wait_begin(api, WAIT_CONTEXT, api->call.context, 0);
}

void enter_named_context_wait(struct api_call *api) {
    CUcontext named = *(CUcontext *)api->parameters;
    wait_begin(api, WAIT_CONTEXT, named ? HANDLE(named) : api->call.context, 0);
}

void enter_implicit_wait(struct api_call *api) {
    wait_begin(api, WAIT_CONTEXT, api->call.context, WAIT_IN_PRACTICE);
}

// Any copy may block, an asynchronous one too if its memory is pageable.
void enter_copy(struct api_call *api) {
    wait_begin(api, WAIT_STREAM, api_stream(api), WAIT_TEACHES_NOTHING);
}

static void note_failed_poll(struct api_call *api, enum wait_scope scope, uint64_t handle) {
    if (!polls.failing_since)
        polls.failing_since = api->call.began;
    if (polls.reported || api->call.began - polls.failing_since < STUCK_POLL_NANOSECONDS)
        return;
    polls.reported = true;
    send_wait(api, RECORD_WAIT_BEGIN, scope, handle, WAIT_QUERY | WAIT_TEACHES_NOTHING);
}

// The count must be from before the query began.
void enter_query(struct api_call *api) {
    api->carried = streamsan_changes();
    api->call.began = api->call.ended = streamsan_now();
}

// Neither failed polls nor repeats of a successful one grow the trace. A query covers only work that began before it
// did, so the next is a repeat only if nothing has changed since before that moment.
static void query(struct api_call *api, enum wait_scope scope, uint64_t handle) {
    static __thread struct { uint64_t handle, context, changes; } last;
    if (api->result == CUDA_ERROR_NOT_READY)
        note_failed_poll(api, scope, handle);
    if (api->result != CUDA_SUCCESS ||
        (last.handle == handle && last.context == api->call.context && last.changes == streamsan_changes()))
        return;
    bool may_be_incidental = poll_may_be_incidental(api_site(api, 0).stack);
    send_wait(api, RECORD_WAIT_END, scope, handle, WAIT_QUERY | (may_be_incidental ? WAIT_MAY_BE_INCIDENTAL : 0));
    if (!may_be_incidental)
        last = (__typeof__(last)){handle, api->call.context, api->carried};
}

void query_stream(struct api_call *api) {
    query(api, WAIT_STREAM, api_stream(api));
}

void query_event(struct api_call *api) {
    const cuEventQuery_params *p = api->parameters;
    query(api, WAIT_EVENT, HANDLE(p->hEvent));
}

// It succeeds only when both events are complete.
void query_elapsed_time(struct api_call *api) {
    const cuEventElapsedTime_params *p = api->parameters;
    query(api, WAIT_EVENT, HANDLE(p->hStart));
    query(api, WAIT_EVENT, HANDLE(p->hEnd));
}
