// How frames that are not machine code are told apart. In a stack they follow the native ones, each kind innermost
// first.
#pragma once

#include "base/hash.h"

// Set in a script frame's made-up address, and in no address of a process.
#define SCRIPT_ADDRESS_BIT (1ULL << 63)

#define PYTHON_MODULE "[python]"
#define NVTX_MODULE "[nvtx]" // the frame's function is a range's name

// Stands for a line of a script in every run, wherever the script lies.
static inline uint64_t script_place(const char *file, uint64_t line) {
    const char *slash = strrchr(file, '/');
    return hash_string(hash_word(0, line), slash ? slash + 1 : file);
}
