#include "host/codelets/codelet.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

enum { NAME_LIMIT = 255, BLIND_SPOT_MAX = 512, HELD_TEXT_MAX = 16 << 10 };

SHIM_THREAD_LOCAL bool codelet_busy;

static atomic_bool sending;
static pthread_mutex_t holding = PTHREAD_MUTEX_INITIALIZER;
static struct codelet *held; // in the order of their entries
static char held_text[HELD_TEXT_MAX];
static size_t held_text_size;
static bool held_text_overflowed;
static SHIM_THREAD_LOCAL uint32_t forking_thread;

static size_t append_name(char *strings, size_t size, const char *name) {
    size_t length = name ? strnlen(name, NAME_LIMIT) : 0;
    memcpy(strings + size, name ? name : "", length);
    strings[size + length] = '\0';
    return size + length + 1;
}

static void send_record(const struct codelet *codelet, enum record_type type) {
    // A stack holds return addresses, which are looked up one byte earlier.
    void *frames[] = {(char *)codelet->function + 1, codelet->return_address};
    uint64_t now = streamsan_now();
    struct codelet_record record = {
        .head.type = type,
        .call = {.began = now,
                 .ended = now,
                 .thread = codelet->thread,
                 .stack = streamsan_stack_of(frames, codelet->return_address ? 2 : 1),
                 .name = streamsan_name(type == RECORD_CODELET_ENTER ? "codelet entry" : "codelet return"),
                 .flags = codelet->flags},
        .stream = codelet->stream,
        .task = codelet->task,
    };
    char strings[2 * (NAME_LIMIT + 1)];
    size_t size = append_name(strings, append_name(strings, 0, codelet->name), codelet->task_name);
    streamsan_emit(&record.head, sizeof record, strings, size);
}

// True, with the lock taken, if there is no channel yet.
static bool lock_if_holding(void) {
    if (sending)
        return false;
    pthread_mutex_lock(&holding);
    if (!sending)
        return true;
    pthread_mutex_unlock(&holding);
    return false;
}

void codelet_enter(struct codelet *codelet) {
    if (lock_if_holding()) {
        codelet->thread = (uint32_t)syscall(SYS_gettid);
        DL_APPEND(held, codelet);
        pthread_mutex_unlock(&holding);
    } else {
        codelet->thread = streamsan_thread();
        send_record(codelet, RECORD_CODELET_ENTER);
    }
}

void codelet_leave(struct codelet *codelet) {
    if (lock_if_holding()) {
        DL_DELETE(held, codelet);
        pthread_mutex_unlock(&holding);
    } else {
        send_record(codelet, RECORD_CODELET_LEAVE);
    }
}

static void hold_text(const char *text) {
    size_t size = strlen(text) + 1;
    if (size > sizeof held_text - held_text_size) {
        held_text_overflowed = true;
        return;
    }
    memcpy(held_text + held_text_size, text, size);
    held_text_size += size;
}

void codelet_blind_spot(const char *format, ...) {
    int saved_errno = errno;
    char text[BLIND_SPOT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (lock_if_holding()) {
        hold_text(text);
        pthread_mutex_unlock(&holding);
    } else {
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, text);
    }
    errno = saved_errno;
}

static void send_what_was_held(void) {
    bool was_busy = codelet_busy;
    codelet_busy = true;
    pthread_mutex_lock(&holding);
    for (size_t at = 0; at < held_text_size; at += strlen(held_text + at) + 1)
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, held_text + at);
    if (held_text_overflowed)
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, "more codelets than are listed here could not be followed");
    for (const struct codelet *codelet = held; codelet; codelet = codelet->next)
        send_record(codelet, RECORD_CODELET_ENTER);
    sending = true;
    pthread_mutex_unlock(&holding);
    codelet_busy = was_busy;
}

static void before_fork(void) {
    forking_thread = (uint32_t)syscall(SYS_gettid);
    codelet_busy = true;
    pthread_mutex_lock(&holding);
}

static void after_fork(void) {
    pthread_mutex_unlock(&holding);
    codelet_busy = false;
}

// A child may yet start CUDA, with only the forking thread, which has a new id.
static void after_fork_in_child(void) {
    struct codelet *codelet, *following;
    if (sending)
        held = NULL;
    DL_FOREACH_SAFE (held, codelet, following) {
        if (codelet->thread == forking_thread)
            codelet->thread = (uint32_t)getpid();
        else
            DL_DELETE(held, codelet);
    }
    after_fork();
}

void codelet_init(void) {
    static struct shim_listener listener = {.started = send_what_was_held};
    // Another library's constructor may have started CUDA already.
    sending = streamsan_active();
    shim_listen(&listener);
}

void codelet_prepare_for_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
