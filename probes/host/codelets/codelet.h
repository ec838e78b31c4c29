// Sends the records of codelets. What happens before CUDA starts is held back until there is a channel.
#pragma once

#include "runtime/shim.h"

// One run of a codelet. It and its strings must stay in place from codelet_enter until codelet_leave.
struct codelet {
    const void *function;
    void *return_address; // NULL if it would say nothing
    const char *name, *task_name;
    uint64_t stream, task;
    uint32_t flags;

    uint32_t thread;
    struct codelet *prev, *next; // among those held back
};

// Set while this thread runs our own code, which a hook must not enter again.
extern SHIM_THREAD_LOCAL bool codelet_busy;

void codelet_init(void);
// Needed only where codelets may run before CUDA starts.
void codelet_prepare_for_forks(void);
void codelet_enter(struct codelet *codelet);
void codelet_leave(struct codelet *codelet);
void codelet_blind_spot(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define CODELET_BLIND_SPOT_ONCE(...)                              \
    do {                                                          \
        static bool said_;                                        \
        if (!__atomic_exchange_n(&said_, true, __ATOMIC_RELAXED)) \
            codelet_blind_spot(__VA_ARGS__);                      \
    } while (0)
