// Starts the shim, and says who and when a caller is.
#include "runtime/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "protocol/job_launchers.h"
#include "runtime/channel.h"
#include "runtime/library_call.h"
#include "runtime/stacks.h"

enum { ARGUMENTS_MAX = 8192 };

static struct shim_listener *listeners;
static SHIM_THREAD_LOCAL uint32_t thread_id;
static SHIM_THREAD_LOCAL unsigned driver_depth;
static SHIM_THREAD_LOCAL struct library_call *library_call;

// Otherwise a target built with ASan refuses to start behind a preload.
SHIM_EXPORT const char *asan_defaults(void) __asm__("__asan_default_options");
const char *asan_defaults(void) {
    return "verify_asan_link_order=0";
}

void shim_listen(struct shim_listener *listener) {
    listener->next = listeners;
    listeners = listener;
}

static int32_t number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? (int32_t)strtol(value, NULL, 10) : 0;
}

static void read_rank(struct process_record *record) {
    const struct job_launcher *launcher = launcher_of_environment();
    if (!launcher)
        return;
    const char *job = getenv(launcher->job);
    record->rank = number_in(launcher->rank);
    record->ranks = number_in(launcher->ranks);
    record->job = job ? hash_string(0, job) : 0;
}

static void introduce_process(void) {
    char strings[HOST_NAME_MAX + 1 + ARGUMENTS_MAX + 1] = "";
    struct process_record record = {.head.type = RECORD_PROCESS, .pid = getpid(), .rank = -1};
    read_rank(&record);
    gethostname(strings, HOST_NAME_MAX);
    size_t start = strlen(strings) + 1, end = start;
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        ssize_t size = read(file, strings + start, ARGUMENTS_MAX);
        end += size > 0 ? (size_t)size : 0;
        close(file);
    }
    end += strings[end - 1] != '\0';
    for (size_t i = start; i < end; i++)
        record.argument_count += strings[i] == '\0';
    streamsan_emit(&record.head, sizeof record, strings, end);
}

static void start_once(void) {
    if (!channel_open())
        return;
    alloc_keep_reserve(streamsan_run_out_of_memory);
    introduce_process();
    stacks_start();
    for (struct shim_listener *listener = listeners; listener; listener = listener->next)
        if (listener->started)
            listener->started();
    channel_set_listeners(listeners);
}

bool streamsan_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start_once);
    errno = saved_errno;
    return streamsan_active();
}

uint64_t streamsan_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// Not kept before the channel opens, since a fork could still change it.
uint32_t streamsan_thread(void) {
    if (!thread_id || !streamsan_active())
        thread_id = streamsan_active() ? (uint32_t)syscall(SYS_gettid) : 0;
    return thread_id;
}

struct call streamsan_call(const char *name) {
    uint64_t now = streamsan_now();
    return (struct call){.began = now,
                         .ended = now,
                         .thread = streamsan_thread(),
                         .stack = streamsan_stack(),
                         .name = streamsan_name(name)};
}

void streamsan_driver_entered(void) {
    driver_depth++;
    stacks_expect();
}

void streamsan_driver_left(void) {
    driver_depth--;
    for (struct shim_listener *listener = listeners; listener; listener = listener->next)
        if (listener->driver_left)
            listener->driver_left();
}

void streamsan_host_function_returned(void) {
    for (struct shim_listener *listener = listeners; listener; listener = listener->next)
        if (listener->host_function_returned)
            listener->host_function_returned();
}

void shim_speak_for_parent(bool speaks) {
    if (channel_speak_for_parent(speaks))
        thread_id = 0;
}

bool shim_in_driver(void) {
    return driver_depth > 0;
}

struct library_call *streamsan_library_call(void) {
    return library_call;
}

void shim_set_library_call(struct library_call *call) {
    library_call = call;
}
