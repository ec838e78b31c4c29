// Host stacks and call names, each sent once.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runtime/waiters.h"

enum { SCRIPT_FUNCTION_MAX = 256, SCRIPT_FILE_MAX = 1024, SCRIPT_MODULE_MAX = 16 }; // in bytes, with the final zero

struct script_frame {
    const char *function, *file;
    const char *module; // one of those in trace/script_frames.h
    uint32_t line, function_line;
};

// The kinds of frames that follow the native ones in a stack, in this order, and how many of each are shown.
enum script_kind { SCRIPT_PYTHON, SCRIPT_RANGES, SCRIPT_KINDS };
enum { PYTHON_DEPTH = 160, RANGE_DEPTH = 16 };

struct script_source {
    // Fills in the calling thread's made-up addresses, innermost first, and returns how many. Fault handlers call it.
    size_t (*frames)(void **addresses, size_t capacity);
    void (*start)(void);                    // optional: the channel has opened
    void (*note_library)(const char *path); // optional: a stack passes through this library
    uint64_t (*fingerprint)(void);          // optional: quickly tells those frames from any others; 0 if there are none
};

// From a constructor.
void stacks_set_source(enum script_kind kind, struct script_source source);
void stacks_start(void);
// The thread will soon take its stack.
void stacks_expect(void);
// Once the process has shown Python frames, a stack of those alone, or 0 on a thread that has none. Unwinding would
// cost more than a pool's allocation does.
uint32_t stacks_take_cheaply(void);
// Gives the waiter the calling thread's stack.
void stacks_leave_for_workers(struct waiter *waiter);
// The made-up address that stands for the frame in stacks, the same for equal frames; or NULL if it cannot be sent.
void *stacks_script_address(const struct script_frame *frame);
