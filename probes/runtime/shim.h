// What the preloaded shim offers to every probe in the target: the record channel, names and stacks.
// Until CUDA starts there is no channel and records are dropped; so they are in a forked child, where CUDA is unusable.
// Apart from streamsan_start, these keep errno and allocate nothing, so that a fault handler may call them.
#pragma once

#include <stdbool.h>

#include "trace/records.h"

#define SHIM_EXPORT __attribute__((visibility("default")))
// For the shim alone: the default model allocates on first use, which a signal handler cannot afford.
// A probe that is loaded later must not use it, as little of that space is spare by then.
#define SHIM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

// Connects to the command, once. Returns whether the channel is open.
SHIM_EXPORT bool streamsan_start(void);
SHIM_EXPORT bool streamsan_active(void);
// Closes the channel, and the run is incomplete.
SHIM_EXPORT void streamsan_run_out_of_memory(void);

// Sends a record: its fixed struct, whose type must be set, then `tail`. Fills in the size and pads.
// Waits while the command is behind.
SHIM_EXPORT void streamsan_emit(struct record *fixed, size_t fixed_size, const void *tail, size_t tail_size);
SHIM_EXPORT void streamsan_emit_text(enum record_type type, uint32_t id, const char *text);

// Whether the record says what a thread or the GPU does. A definition does not, nor does a pool's bookkeeping.
static inline bool record_is_activity(const struct record *record) {
    if (record->type == RECORD_ALLOC || record->type == RECORD_FREE)
        return ((const struct memory_record *)record)->memory != MEMORY_BLOCK;
    return record_has_call(record) || record->type == RECORD_CONTEXT;
}

static inline bool record_is_heard(const struct record *record) {
    return record_is_activity(record) || record->type == RECORD_POINTERS || record->type == RECORD_KERNEL ||
           record->type == RECORD_VARIABLE;
}

// Whether it could change what a successful query proves. Another such query cannot.
static inline bool record_is_change(const struct record *record) {
    if (record->type == RECORD_WAIT_END)
        return !(record_call(record)->flags & WAIT_QUERY);
    return record_is_activity(record);
}
// How many of those have been sent.
SHIM_EXPORT uint64_t streamsan_changes(void);

SHIM_EXPORT uint64_t streamsan_now(void);
SHIM_EXPORT uint32_t streamsan_thread(void);
// These send a definition the first time and return its id, or 0. `name` must stay at its address for good.
SHIM_EXPORT uint32_t streamsan_name(const char *name);
SHIM_EXPORT uint32_t streamsan_stack(void);
// For a stack that the caller put together: return addresses, innermost first.
// Both add the thread's Python frames and NVTX ranges.
SHIM_EXPORT uint32_t streamsan_stack_of(void *const *addresses, size_t count);
// The stack of the calling thread, in that form. Passes through signal frames.
SHIM_EXPORT size_t streamsan_backtrace(void **addresses, size_t capacity);
// The script_place of each of its Python frames, innermost first.
SHIM_EXPORT size_t streamsan_python_places(uint64_t *places, size_t capacity);
// A call of this name, by this thread, here and now.
SHIM_EXPORT struct call streamsan_call(const char *name);

// The callback source brackets each decoded driver call, so that the driver's own accesses can be told apart.
SHIM_EXPORT void streamsan_driver_entered(void);
SHIM_EXPORT void streamsan_driver_left(void);
bool shim_in_driver(void);
// In between, a thread of a forked child is active, and what it sends counts as its parent's. Elsewhere it does
// nothing.
void shim_speak_for_parent(bool speaks);
SHIM_EXPORT void streamsan_host_function_returned(void);

// For the shim's own parts, from their constructors.
struct shim_listener {
    void (*started)(void);                         // the channel has opened
    void (*record)(const struct record *complete); // each that is heard, in order, under the channel's lock
    void (*driver_left)(void);                     // with no lock held
    void (*host_function_returned)(void);          // likewise
    struct shim_listener *next;
};
void shim_listen(struct shim_listener *listener);
