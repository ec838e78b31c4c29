// A symbolised stack as a reader wants it: from the line where a fix belongs outwards.
#pragma once

#include "symbols/site.h"

// A Python package that has its own way to order streams.
enum package { PACKAGE_NONE, PACKAGE_PYTORCH, PACKAGE_CUPY, PACKAGE_NUMBA };

struct stack {
    unsigned references;
    struct record *record; // holds the frames' strings
    frame_list whole;      // owns the functions' names
    frame_list frames;     // the same, but for the native ones that only glue Python to CUDA
    // The frames worth showing. `first` is the user's innermost, and `lead` is that too unless a package's line chose
    // the stream or made the call.
    size_t lead, first, end;
    char *runtime_call;      // the runtime function that was called, or NULL
    char *entry;             // the library function that the user's frame called, or NULL
    char *library_call;      // the outermost public function of a closed library, or NULL
    char *library;           // the known library that made the CUDA call, or NULL if it was the user
    char *ranges;            // the NVTX ranges that were open, such as "train/forward", or NULL
    char *backward_node;     // of PyTorch's autograd, or NULL
    char *test;              // of GoogleTest, or NULL
    const char *worker_pool; // such as "OpenMP", if this thread does the work of one; else NULL
    const char *pool;        // the memory pool that made the call and does not report its blocks, or NULL
    enum package package;    // the innermost
    int poller;              // its row of protocol/pollers.h, or -1
    // Of the libraries that keep their streams and memory to themselves, a bit for the one that made the call, if one
    // did, and for each that is anywhere in the stack.
    uint32_t closed_caller, closed_callers;
    struct call_site site;
};

// `record` is a FRAMES record, or NULL for an empty stack. `kernel` is the demangled name of the kernel that the
// call launches, if it does: the host-side stub of that name is hidden.
struct stack *stack_create(const struct record *record, const char *kernel);
struct stack *stack_keep(struct stack *stack);
void stack_release(struct stack *stack);

// Where to show it from, in a finding whose asynchrony is the choice of `chooser`.
static inline size_t stack_start(const struct stack *stack, enum chooser chooser) {
    return chooser_is_user(chooser) ? stack->first : stack->lead;
}

static inline const struct frame *stack_frame(const struct stack *stack, size_t at) {
    return at < stack->end ? &stack->frames.items[at] : NULL;
}

static inline const struct frame *stack_top(const struct stack *stack) {
    return stack_frame(stack, stack_start(stack, stack->site.chooser));
}
