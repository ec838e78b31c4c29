#include "cuda/work.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "cuda/decode.h"
#include "cuda/library_calls.h"
#include "cuda/pointers.h"
#include "trace/library_call.h"

struct pending {
    ARRAY(unsigned char) bytes;
    size_t latest; // offset of the latest record
};

// Not freed by a destructor alone: a later destructor of the same thread may still call CUDA.
static __thread struct pending *pending;
static pthread_key_t pending_key;
static atomic_uint open_captures;
static decode_measurer *measure;

static void free_pending(void *unused) {
    (void)unused;
    ARRAY_FREE(pending->bytes);
    free(pending);
    pending = NULL;
}

static void create_key(void) {
    pthread_key_create(&pending_key, free_pending);
}

static struct pending *thread_pending(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!pending) {
        pthread_once(&once, create_key);
        pending = NEW(struct pending);
        pthread_setspecific(pending_key, pending);
    }
    return pending;
}

void *work_latest(void) {
    return pending->bytes.items + pending->latest;
}

void *work_extend(size_t size) {
    size_t start = pending->bytes.count, padded = record_padded(size);
    ARRAY_RESERVE(pending->bytes, start + padded);
    memset(pending->bytes.items + start, 0, padded);
    pending->bytes.count += padded;
    ((struct record *)work_latest())->size = (uint32_t)(pending->bytes.count - pending->latest);
    return pending->bytes.items + start;
}

void *work_add(struct api_call *api, enum record_type type, size_t size, uint64_t stream, uint32_t flags) {
    struct pending *own = thread_pending();
    own->latest = own->bytes.count;
    struct handle_record *record = work_extend(size);
    record->head.type = type;
    record->call = api_site(api, flags);
    record->handle = stream;
    return record;
}

static void send_node(struct api_call *api, CUgraphNode node, CUgraphExec exec, uint64_t capture) {
    struct pending *own = thread_pending();
    struct node_record record = {
        {.type = RECORD_NODE}, api_site(api, 0), HANDLE(node), HANDLE(exec), capture, (uint32_t)own->bytes.count, 0};
    streamsan_emit(&record.head, sizeof record, own->bytes.items, own->bytes.count);
}

void work_submit_as_node(struct api_call *api, CUgraphNode node, CUgraphExec exec) {
    if (thread_pending()->bytes.count)
        library_call_attach();
    send_node(api, node, exec, 0);
    pending->bytes.count = 0;
}

void work_submit(struct api_call *api, uint64_t stream) {
    struct pending *own = thread_pending();
    struct capture capture = capture_of(stream);
    if (own->bytes.count)
        library_call_attach();
    if (capture.id && capture.last)
        send_node(api, capture.last, NULL, capture.id);
    for (size_t at = 0; !capture.id && at < own->bytes.count;) {
        struct record *record = (struct record *)(own->bytes.items + at);
        at += record->size;
        streamsan_emit(record, record->size, NULL, 0);
        if (record->type == RECORD_TRANSFER && !record_is_in_library_call(record))
            pointers_send_uploaded((const struct transfer_record *)record);
    }
    own->bytes.count = 0;
}

void decode_measure_with(decode_measurer *measurer) {
    measure = measurer;
}

uint32_t work_measured(struct api_call *api, uint64_t stream) {
    if (!measure || capture_of(stream).id)
        return 0;
    struct call call = api_site(api, 0);
    return measure(&call, (CUstream)stream) ? LAUNCH_ACCESSES_FOLLOW : 0;
}

// The driver is asked, since a stream can join a capture just by waiting for an event.
struct capture capture_of(uint64_t stream) {
    CUstreamCaptureStatus status;
    cuuint64_t id = 0;
    const CUgraphNode *frontier = NULL;
    const CUgraphEdgeData *edges;
    size_t count = 0;
    if (!atomic_load_explicit(&open_captures, memory_order_relaxed) || stream == STREAM_HANDLE_LEGACY ||
        !DRIVER_ASK(capture_info, (CUstream)stream, &status, &id, NULL, &frontier, &edges, &count) ||
        status == CU_STREAM_CAPTURE_STATUS_NONE)
        return (struct capture){0};
    bool has_last = status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1;
    return (struct capture){id + 1, has_last ? frontier[0] : NULL};
}

void begin_capture(struct api_call *api) {
    open_captures++;
    api_emit_handle(api, RECORD_CAPTURE_BEGIN, capture_of(api_stream(api)).id, 0);
}

void enter_end_capture(struct api_call *api) {
    api->carried = capture_of(api_stream(api)).id;
}

// A failed end may or may not have ended the capture.
void end_capture(struct api_call *api) {
    if (!api->carried || capture_of(api_stream(api)).id)
        return;
    open_captures--;
    api_emit_handle(api, RECORD_CAPTURE_END, api->carried, api->result == CUDA_SUCCESS ? 0 : CAPTURE_VOID);
}
