// Host stacks and call names, each sent once.
#pragma once

#include <stdint.h>

enum { SCRIPT_FUNCTION_MAX = 256, SCRIPT_FILE_MAX = 1024 }; // in bytes, with the final zero

struct script_frame {
    const char *function, *file;
    const char *module; // one of those in trace/script_frames.h
    uint32_t line, function_line;
};

void stacks_start(void);
// The made-up address that stands for the frame in stacks, the same for equal frames; or NULL if it cannot be sent.
void *stacks_script_address(const struct script_frame *frame);
