// A symbolised stack as a reader wants it: from the user's own frame outwards.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "trace/records.h"

struct frame {
    char *function; // demangled; "" if unknown
    const char *file, *module, *text;
    struct frame_item place;
};

typedef ARRAY(struct frame) frame_list;

// A Python package that has its own way to order streams.
enum package { PACKAGE_NONE, PACKAGE_PYTORCH, PACKAGE_CUPY, PACKAGE_NUMBA };

struct stack {
    unsigned references;
    struct record *record; // holds the frames' strings
    frame_list frames;
    size_t first, end;    // the frames worth showing
    char *runtime_call;   // the runtime function that was called, or NULL
    char *entry;          // the library function that the user's frame called, or NULL
    char *library_call;   // the outermost public function of a closed library, or NULL
    char *library;        // the known library that made the CUDA call, or NULL if it was the user
    char *ranges;         // the NVTX ranges that were open, such as "train/forward", or NULL
    const char *pool;     // the memory pool that made the call and does not report its blocks, or NULL
    enum package package; // the innermost
    int poller;           // its row of protocol/pollers.h, or -1
    // Of the libraries that keep their streams and memory to themselves, a bit for the one that made the call, if one
    // did, and for each that is anywhere in the stack.
    uint32_t closed_caller, closed_callers;
    uint64_t site; // equal for one place in the source, across rebuilds and shifted lines
};

// `record` is a FRAMES record, or NULL for an empty stack. `kernel` is the demangled name of the kernel that the
// call launches, if it does: the host-side stub of that name is hidden.
struct stack *stack_create(const struct record *record, const char *kernel);
struct stack *stack_keep(struct stack *stack);
void stack_release(struct stack *stack);

static inline const struct frame *stack_top(const struct stack *stack) {
    return stack->first < stack->end ? &stack->frames.items[stack->first] : NULL;
}

// Whether it has a source line, and that is in neither a system header, a known library nor an installed Python
// package.
bool frame_is_users(const struct frame *frame);
bool is_system_source(const char *path);
