// Host functions run behind a trampoline, since no callback marks their start. By then the stream's earlier work is
// complete, and the function may tell any thread so.
#include <stdatomic.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "cuda/work.h"

struct closure {
    void *function, *data;
    uint64_t token;
    bool in_graph; // it may run any number of times, so it is never freed
};

static struct closure *closure_create(void *function, void *data, bool in_graph) {
    static _Atomic uint64_t tokens;
    return alloc_copy(&(struct closure){function, data, ++tokens, in_graph}, sizeof(struct closure));
}

static struct closure closure_start(struct closure *closure) {
    struct closure copy = *closure;
    uint64_t now = streamsan_now();
    struct handle_record record = {
        {.type = RECORD_HOST_FUNCTION_START}, {.began = now, .ended = now, .thread = streamsan_thread()}, copy.token};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
    if (!copy.in_graph)
        free(closure);
    return copy;
}

static void CUDA_CB run_host_function(void *data) {
    struct closure closure = closure_start(data);
    ((CUhostFn)closure.function)(closure.data);
    streamsan_host_function_returned();
}

static void CUDA_CB run_stream_callback(CUstream stream, CUresult status, void *data) {
    struct closure closure = closure_start(data);
    ((CUstreamCallback)closure.function)(stream, status, closure.data);
    streamsan_host_function_returned();
}

static void describe_closure(struct api_call *api, uint64_t stream, const struct closure *closure) {
    describe_event(api, RECORD_HOST_FUNCTION, stream, closure->token);
}

// Both calls' structs start with the stream, the function and its data. The record goes out on entry, because the
// function may run before the call returns.
void enter_host_function(struct api_call *api) {
    cuLaunchHostFunc_params *p = api->parameters;
    if (!p->fn)
        return;
    uint64_t stream = api_stream(api);
    struct closure *closure = closure_create((void *)p->fn, p->userData, capture_of(stream).id);
    p->fn = api->decoder->flags & HAS_FLAGS ? (CUhostFn)(void *)run_stream_callback : run_host_function;
    p->userData = closure;
    if (closure->in_graph) {
        api->carried = HANDLE(closure);
        return;
    }
    describe_closure(api, stream, closure);
    work_submit(api, stream);
}

void exit_host_function(struct api_call *api) {
    if (!api->carried)
        return;
    describe_closure(api, api_stream(api), (const struct closure *)api->carried);
    work_submit(api, api_stream(api));
}

static void wrap_node(CUhostFn *function, void **data) {
    if (!*function)
        return;
    *data = closure_create((void *)*function, *data, true);
    *function = run_host_function;
}

// The row's detail is the offset of the pointer to the node's parameters, which are the caller's and stay as they are.
void enter_host_node(struct api_call *api) {
    static __thread CUDA_HOST_NODE_PARAMS wrapped;
    const CUDA_HOST_NODE_PARAMS **node = (void *)((char *)api->parameters + api->decoder->detail);
    if (!*node)
        return;
    wrapped = **node;
    wrap_node(&wrapped.fn, &wrapped.userData);
    *node = &wrapped;
}

void enter_any_node(struct api_call *api) {
    static __thread CUgraphNodeParams wrapped;
    CUgraphNodeParams **node = (void *)((char *)api->parameters + api->decoder->detail);
    if (!*node || (*node)->type != CU_GRAPH_NODE_TYPE_HOST)
        return;
    wrapped = **node;
    wrap_node(&wrapped.host.fn, &wrapped.host.userData);
    *node = &wrapped;
}

void describe_host_node(struct api_call *api, const CUDA_HOST_NODE_PARAMS *node) {
    if (node->fn == run_host_function)
        describe_closure(api, 0, node->userData);
    else
        blind_spot("host node whose start is not seen");
}

// A program that asks gets its own function back.
static void unwrap_node(CUhostFn *function, void **data) {
    if (*function != run_host_function)
        return;
    const struct closure *closure = *data;
    *function = (CUhostFn)closure->function;
    *data = closure->data;
}

void reveal_host_node(struct api_call *api) {
    CUDA_HOST_NODE_PARAMS *node = ((cuGraphHostNodeGetParams_params *)api->parameters)->nodeParams;
    unwrap_node(&node->fn, &node->userData);
}

void reveal_any_node(struct api_call *api) {
    CUgraphNodeParams *node = ((cuGraphNodeSetParams_params *)api->parameters)->nodeParams;
    if (node->type == CU_GRAPH_NODE_TYPE_HOST)
        unwrap_node(&node->host.fn, &node->host.userData);
}
