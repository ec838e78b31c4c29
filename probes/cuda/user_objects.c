// A user object is destroyed only once the launches of the graphs that held it are complete, and its destructor may
// tell any thread so. That is told as a made-up event for each executable graph, which each launch records and the
// destructor queries. Source: "CUDA User Objects" in the Programming Guide.
#include <pthread.h>

#include "base/array.h"
#include "base/table.h"
#include "cuda/pollers.h"
#include "cuda/work.h"

// Made-up handles are odd, and so no real event's.
enum { EVENT_STEP = 2 };

struct user_object {
    CUuserObject handle;
    CUhostFn destroy;
    void *data;
    ARRAY(uint64_t) events; // of the executable graphs that have held it
    UT_hash_handle hh;
};

// A graph or an executable one. Where it is in doubt it holds too little, so that the host never learns too much.
struct holder {
    void *handle;
    ARRAY(CUuserObject) objects;
    uint64_t event; // of an executable graph
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct user_object *objects;
static struct holder *holders;
static _Atomic bool any_made;
static uint64_t last_event = 1;

static void CUDA_CB run_destructor(void *self) {
    struct user_object *object = self;
    pthread_mutex_lock(&lock);
    if (TABLE_FIND(objects, object->handle) == object)
        HASH_DEL(objects, object);
    pthread_mutex_unlock(&lock);
    ARRAY_EACH (event, object->events) {
        struct wait_record query = {
            {.type = RECORD_WAIT_END}, streamsan_call("cuUserObjectDestructor"), *event, WAIT_EVENT, 0};
        query.call.flags = WAIT_QUERY;
        streamsan_emit(&query.head, sizeof query, NULL, 0);
    }
    object->destroy(object->data);
    ARRAY_FREE(object->events);
    free(object);
}

// When a library's own object goes is luck, as its polls are.
void enter_create_user_object(struct api_call *api) {
    cuUserObjectCreate_params *p = api->parameters;
    if (!p->destroy || poll_may_be_incidental(api_site(api, 0).stack))
        return;
    struct user_object *object = NEW(struct user_object);
    *object = (struct user_object){.destroy = p->destroy, .data = p->ptr};
    p->destroy = run_destructor;
    p->ptr = object;
    api->carried = HANDLE(object);
}

void create_user_object(struct api_call *api) {
    struct user_object *object = (struct user_object *)api->carried;
    if (!object || api->result != CUDA_SUCCESS) {
        free(object);
        return;
    }
    object->handle = *((const cuUserObjectCreate_params *)api->parameters)->object_out;
    pthread_mutex_lock(&lock);
    struct user_object *former = TABLE_FIND(objects, object->handle); // whose destructor has yet to run
    if (former)
        HASH_DEL(objects, former);
    TABLE_ADD(objects, handle, object);
    pthread_mutex_unlock(&lock);
    any_made = true;
}

static struct holder *holder_of(void *handle) {
    struct holder *holder = TABLE_FIND(holders, handle);
    if (!holder) {
        holder = NEW(struct holder);
        holder->handle = handle;
        TABLE_ADD(holders, handle, holder);
    }
    return holder;
}

void retain_user_object(struct api_call *api) {
    const cuGraphRetainUserObject_params *p = api->parameters;
    pthread_mutex_lock(&lock);
    struct holder *graph = TABLE_FIND(objects, p->object) ? holder_of(p->graph) : NULL;
    if (graph)
        ARRAY_PUSH(graph->objects, p->object);
    pthread_mutex_unlock(&lock);
}

void enter_release_user_object(struct api_call *api) {
    const cuGraphReleaseUserObject_params *p = api->parameters;
    void *handle = p->graph;
    pthread_mutex_lock(&lock);
    struct holder *graph = TABLE_FIND(holders, handle);
    for (size_t i = graph ? graph->objects.count : 0; i-- > 0;)
        if (graph->objects.items[i] == p->object)
            ARRAY_SWAP_OUT(graph->objects, i);
    pthread_mutex_unlock(&lock);
}

void user_objects_drop(void *handle) {
    if (!any_made)
        return;
    pthread_mutex_lock(&lock);
    struct holder *holder = TABLE_FIND(holders, handle);
    if (holder) {
        HASH_DEL(holders, holder);
        ARRAY_FREE(holder->objects);
        free(holder);
    }
    pthread_mutex_unlock(&lock);
}

void enter_destroy_exec(struct api_call *api) {
    user_objects_drop(*(void **)api->parameters);
}

void user_objects_pass_on(struct api_call *api, void *heir, CUgraph graph, bool is_exec) {
    void *handle = graph;
    uint64_t event = 0;
    if (!any_made)
        return;
    if (is_exec)
        user_objects_drop(heir);
    pthread_mutex_lock(&lock);
    const struct holder *giver = TABLE_FIND(holders, handle);
    struct holder *taker = giver ? holder_of(heir) : NULL;
    if (taker && is_exec)
        event = taker->event = last_event += EVENT_STEP;
    for (size_t i = 0; taker && i < giver->objects.count; i++) {
        struct user_object *object = TABLE_FIND(objects, giver->objects.items[i]);
        if (object && is_exec)
            ARRAY_PUSH(object->events, event);
        else if (object)
            ARRAY_PUSH(taker->objects, object->handle);
    }
    pthread_mutex_unlock(&lock);
    if (event)
        api_emit_handle(api, RECORD_EVENT, event, 0);
}

// Launches of one executable graph follow each other, so the last record covers them all.
void user_objects_note_launch(struct api_call *api, CUgraphExec exec, uint64_t stream) {
    void *handle = exec;
    if (!any_made || capture_of(stream).id)
        return;
    pthread_mutex_lock(&lock);
    const struct holder *holder = TABLE_FIND(holders, handle);
    uint64_t event = holder ? holder->event : 0;
    pthread_mutex_unlock(&lock);
    if (event)
        describe_event(api, RECORD_EVENT_RECORD, stream, event);
}
