// The probe's half of --provoke: picks the calls to delay. The command recognises the site and grants each delay.
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/array.h"
#include "base/table.h"
#include "base/text.h"
#include "cuda/work.h"
#include "protocol/provoke.h"
#include "protocol/variables.h"
#include "provoke/latch.h"
#include "runtime/control.h"
#include "runtime/loaded.h"
#include "trace/script_frames.h"

// One call in two is picked at first, and ever fewer after that, so that the budget reaches late into a long run.
enum { RANDOM_ODDS = 2, RANDOM_CALLS_PER_ODD = 8 };

static struct {
    bool at_random;
    uint64_t seed;
    struct control_address command;
} plan;
static atomic_bool budget_spent;

struct judged_stack {
    uint64_t hash;
    enum provoke_action action;
    UT_hash_handle hh;
};
static struct judged_stack *judged;
static pthread_mutex_t judged_lock = PTHREAD_MUTEX_INITIALIZER;

// Without an answer the result is 0, which delays nothing.
static uint32_t ask(enum provoke_topic topic, uint32_t value, const void *bytes, size_t size) {
    struct control_message message = {SERVICE_PROVOKE, topic, value, size};
    return streamsan_ask(&plan.command, &message, -1, bytes, NULL) ? message.value : 0;
}

struct own_stack {
    void *native[PROVOKE_NATIVE_MAX];
    uint64_t python[PROVOKE_FRAMES_MAX - PROVOKE_NATIVE_MAX];
    size_t native_count, python_count;
};

static void add_frame(struct text *frames, uint64_t address, struct build_id build_id, const char *path) {
    struct provoke_frame frame = {address, build_id, strlen(path)};
    text_add_bytes(frames, (const char *)&frame, sizeof frame);
    text_add_bytes(frames, path, frame.path_size);
}

// A return address lies just past its call, so the byte before it is sent.
static enum provoke_action ask_about_stack(const struct own_stack *own) {
    struct loaded_object *object = NEW(struct loaded_object);
    struct text frames = {0};
    for (size_t i = 0; i < own->native_count; i++) {
        const char *call = (const char *)own->native[i] - 1;
        if (!streamsan_find_object(call, object) || !object->path[0])
            continue;
        add_frame(&frames, HANDLE(call) - object->bias, object->build_id, object->path);
    }
    for (size_t i = 0; i < own->python_count; i++)
        add_frame(&frames, own->python[i], (struct build_id){0}, PYTHON_MODULE);
    enum provoke_action action = ask(PROVOKE_ASK_SITE, 0, frames.chars, frames.length);
    free(frames.chars);
    free(object);
    return action;
}

// The lock is not held while asking: that takes the loader's lock, under which a constructor may call CUDA.
static enum provoke_action action_at_site(void) {
    struct own_stack own;
    own.native_count = streamsan_backtrace(own.native, COUNT_OF(own.native));
    own.python_count = streamsan_python_places(own.python, COUNT_OF(own.python));
    uint64_t hash = hash_bytes(0, own.native, own.native_count * sizeof *own.native);
    hash = hash_bytes(hash, own.python, own.python_count * sizeof *own.python);
    pthread_mutex_lock(&judged_lock);
    struct judged_stack *stack = TABLE_FIND(judged, hash);
    pthread_mutex_unlock(&judged_lock);
    if (stack)
        return stack->action;
    stack = NEW(struct judged_stack);
    stack->hash = hash;
    stack->action = ask_about_stack(&own);
    pthread_mutex_lock(&judged_lock);
    TABLE_ADD(judged, hash, stack);
    pthread_mutex_unlock(&judged_lock);
    return stack->action;
}

// Each thread counts its own calls, so that a seed repeats however the threads interleave.
static enum provoke_action action_at_random(const struct api_call *api, uint32_t *random) {
    static atomic_uint threads;
    static __thread uint64_t thread, calls;
    thread = thread ? thread : ++threads;
    uint64_t draw = hash_word(hash_word(hash_word(hash_word(0, plan.seed), thread), calls), 0);
    *random = (uint32_t)draw;
    if ((draw >> 32) % (RANDOM_ODDS + calls++ / RANDOM_CALLS_PER_ODD))
        return PROVOKE_NOTHING;
    return api->decoder->exit == record_event ? PROVOKE_HOLD_THREAD : PROVOKE_HOLD_STREAM;
}

// Waits, queries and the bounds of a capture name a stream too, but put nothing in it.
static bool queues_work(const struct decoder *decoder) {
    static decode_step *const without_stream[] = {launch_configured_kernel, launch_old_kernel, fill_linear, fill_2d};
    if (decoder->enter == enter_stream_wait || decoder->exit == query_stream || decoder->exit == begin_capture ||
        decoder->exit == end_capture)
        return false;
    for (size_t i = 0; i < COUNT_OF(without_stream); i++)
        if (decoder->exit == without_stream[i])
            return true;
    return decoder->stream_end || decoder->flags & IS_COPY;
}

static uint64_t stream_of(const struct api_call *api) {
    if (api->decoder->exit != launch_configured_kernel)
        return api_stream(api);
    const CUlaunchConfig *config = ((const cuLaunchKernelEx_params *)api->parameters)->config;
    return api_stream_handle(api, config ? config->hStream : NULL);
}

static void delay(const struct api_call *api, enum provoke_action action, uint32_t random) {
    uint64_t stream = stream_of(api);
    if (capture_of(stream).id) {
        ask(PROVOKE_TELL_CAPTURED, 0, NULL, 0);
        return;
    }
    uint32_t microseconds = ask(PROVOKE_ASK_DELAY, random, NULL, 0);
    if (!microseconds)
        budget_spent = true;
    else if (action == PROVOKE_HOLD_THREAD)
        usleep(microseconds);
    else if (!latch_hold((CUstream)stream, microseconds))
        ask(PROVOKE_TELL_REFUSED, 0, NULL, 0);
}

static void delay_if_chosen(struct api_call *api) {
    if (budget_spent || !queues_work(api->decoder))
        return;
    int saved_errno = errno;
    uint32_t random = 0;
    enum provoke_action action = plan.at_random ? action_at_random(api, &random) : action_at_site();
    if (action != PROVOKE_NOTHING)
        delay(api, action, random);
    // The time spent here is ours, and must not count as the time for which the call blocked.
    api->call.began = api->call.ended = streamsan_now();
    errno = saved_errno;
}

__attribute__((constructor)) static void read_plan(void) {
    if (!control_locate(SERVICE_PROVOKE, &plan.command))
        return;
    const char *seed = getenv(PROVOKE_SEED_VARIABLE);
    plan.at_random = seed;
    plan.seed = seed ? strtoull(seed, NULL, 10) : 0;
    decode_precede_with(delay_if_chosen);
}
