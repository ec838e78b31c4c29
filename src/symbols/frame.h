// One frame of a stack, and whose code it is.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "trace/records.h"

struct frame {
    char *function; // demangled; "" if unknown
    const char *file, *module, *text;
    struct frame_item place;
    unsigned thread; // 0 for the caller's own; 1 for the thread that waits for it, and so on
};

typedef ARRAY(struct frame) frame_list;

// Whether it has a source line, and that is in neither a system header, a known library nor an installed Python
// package.
bool frame_is_users(const struct frame *frame);
// The same kinds of code, with or without a line.
bool frame_is_library(const struct frame *frame);
// An installed Python package, other than those through which everyone calls CUDA.
bool frame_is_packages(const struct frame *frame);
bool frame_is_python(const struct frame *frame);
bool frame_is_interpreter(const struct frame *frame);
bool frame_is_in_known_library(const struct frame *frame);
bool frame_is_in_template_library(const struct frame *frame);
bool frame_is_in_system_module(const struct frame *frame);
bool frame_is_in_openmp(const struct frame *frame);
// It runs tests, or is the script that pip wrote to start a package. Nothing beyond it bears on a call.
bool frame_is_runner(const struct frame *frame);
bool frames_share_line(const struct frame *a, const struct frame *b);
// A bit for the library, if it keeps its streams and memory to itself.
uint32_t frame_closed_library(const struct frame *frame);
// The function's bare name. The caller frees it.
char *frame_identifier(const struct frame *frame);

bool is_system_source(const char *path);
