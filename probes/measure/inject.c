// The Sanitizer callback source, which takes CUPTI's place when kernels are measured: a process can have only one.
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "cuda/decode.h"
#include "cuda/injection.h"
#include "cuda/later_calls.h"
#include "measure/measure.h"
#include "measure/modules.h"
#include "measure/originals.h"
#include "measure/tables.h"
#include "runtime/shim.h"

enum { CALLBACK_ID_LIMIT = 2048 };

// The library cannot be asked for these, so the build takes them from its header.
static const char *const call_names[] = {
#include "sanitizer_calls.inc"
};

enum role { ROLE_NONE, ROLE_LAUNCH, ROLE_INSTANTIATE, ROLE_DESTROY_GRAPH, ROLE_DESTROY_EXEC };

static struct driver_call {
    struct bound_call bound;
    enum role role;
    bool named;
} calls[CALLBACK_ID_LIMIT];

static void name_call(struct driver_call *call, const char *name) {
    if ((call - calls < FIRST_UNREVIEWED_CALL ? decode_bind : decode_bind_unreviewed)(name, &call->bound))
        call->role = decode_is_launch(&call->bound)            ? ROLE_LAUNCH
                     : starts_with(name, "cuGraphInstantiate") ? ROLE_INSTANTIATE
                     : strcmp(name, "cuGraphDestroy") == 0     ? ROLE_DESTROY_GRAPH
                     : strcmp(name, "cuGraphExecDestroy") == 0 ? ROLE_DESTROY_EXEC
                                                               : ROLE_NONE;
    __atomic_store_n(&call->named, true, __ATOMIC_RELEASE);
}

// A call that is newer than our header gives its name when it is first made.
static const struct driver_call *call_of(Sanitizer_CallbackId id, const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct driver_call *call = &calls[id];
    if (!__atomic_load_n(&call->named, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&lock);
        if (!call->named)
            name_call(call, name ? name : "");
        pthread_mutex_unlock(&lock);
    }
    return call;
}

// The decoders are inside the call by now, so they take any that we make for the driver's own.
static void enter(enum role role, const Sanitizer_CallbackData *data) {
    if (role == ROLE_LAUNCH)
        measure_enter(data->context);
    else if (role == ROLE_DESTROY_GRAPH)
        originals_keep_alive((CUgraph *)data->functionParams);
    else if (role == ROLE_DESTROY_EXEC)
        originals_release(*(const CUgraphExec *)data->functionParams);
}

// Results are collected before a call returns, so that a program which waits and then dies loses none.
static void leave(enum role role, const Sanitizer_CallbackData *data, CUresult result) {
    const struct {
        CUgraphExec *exec;
        CUgraph graph;
    } *instantiation = data->functionParams;
    if (role == ROLE_INSTANTIATE && result == CUDA_SUCCESS)
        originals_note(*instantiation->exec, instantiation->graph);
    if (role == ROLE_LAUNCH)
        measure_exit();
    else
        tables_collect();
}

static void on_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *data) {
    static __thread unsigned depth;
    const struct driver_call *call = call_of(id, data->functionName);
    if (!call->bound.decoder)
        return;
    if (data->callbackSite == SANITIZER_API_ENTER) {
        decode_enter(&call->bound, data->functionParams, data->context);
        if (!depth++ && streamsan_active())
            enter(call->role, data);
        return;
    }
    CUresult result = *(const CUresult *)data->functionReturnValue;
    decode_exit(data->context, result);
    if (depth && !--depth && streamsan_active())
        leave(call->role, data, result);
}

static void on_resource(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_ResourceModuleData *module = data;
    const Sanitizer_ResourceContextData *context = data;
    if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED && !measure_is_busy()) {
        modules_load(module);
    } else if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
        modules_unload(module->module);
    } else if (id == SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING) {
        tables_forget_streams();
    } else if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        tables_end_context(context->context);
        modules_end_context(context->context);
        decode_context_end(context->context);
    }
}

static void on_graph(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_GraphNodeLaunchData *node = data;
    if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN)
        measure_graph(data);
    else if (id != SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN)
        measure_note_exec(data, id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL)
        measure_kernel(&node->launchData, node->node);
}

static void SANITIZERAPI on_callback(void *unused, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                                     const void *data) {
    (void)unused;
    int saved_errno = errno;
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API && id < CALLBACK_ID_LIMIT)
        on_driver_call(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_LAUNCH)
        measure_kernel(data, NULL);
    else if (domain == SANITIZER_CB_DOMAIN_RESOURCE && streamsan_active())
        on_resource(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_GRAPHS)
        on_graph(id, data);
    errno = saved_errno;
}

static SanitizerResult enable_callbacks(Sanitizer_SubscriberHandle subscriber) {
    static const struct {
        Sanitizer_CallbackDomain domain;
        Sanitizer_CallbackId id;
    } events[] = {
        {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED},
        {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING},
        {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING},
        {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
        {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN},
        {SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED},
        {SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING},
        {SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN},
        {SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN},
    };
    SanitizerResult result = SANITIZER_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(events) && !result; i++)
        result = sanitizer.enable(1, subscriber, events[i].domain, events[i].id);
    // A library older than the header refuses the calls that it has never heard of.
    for (Sanitizer_CallbackId id = 1; id < CALLBACK_ID_LIMIT && !result; id++) {
        if (id < COUNT_OF(call_names) && call_names[id])
            name_call(&calls[id], call_names[id]);
        if (!calls[id].named || calls[id].bound.decoder)
            sanitizer.enable(1, subscriber, SANITIZER_CB_DOMAIN_DRIVER_API, id);
    }
    return result;
}

void callback_source_start(void) {
    const char *failure = library_load();
    if (failure) {
        injection_problem("the Sanitizer library could not be loaded", failure);
        return;
    }
    modules_start();
    decode_measure_with(measure_launched);
    Sanitizer_SubscriberHandle subscriber;
    SanitizerResult result = sanitizer.subscribe(&subscriber, on_callback, NULL);
    if (result != SANITIZER_SUCCESS || (result = enable_callbacks(subscriber)) != SANITIZER_SUCCESS)
        injection_problem(
            "the Sanitizer library could not start: it must suit the driver, and no profiler or debugger may be "
            "attached",
            library_result_name(result));
}
