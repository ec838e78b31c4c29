// SERVICE_PROVOKE: what a probe asks the command under --provoke. An answer has only a value.
// The command judges stacks because only it reads symbols, and grants delays so that one budget covers all processes.
#pragma once

#include "base/hash.h"
#include "trace/records.h"

enum { PROVOKE_NATIVE_MAX = 96, PROVOKE_FRAMES_MAX = 256, PROVOKE_DELAYS_MAX = 512 };

enum provoke_topic {
    PROVOKE_ASK_SITE,      // the bytes are frames, innermost first; the answer is a provoke_action
    PROVOKE_ASK_DELAY,     // `value` is a random number; the answer is in microseconds, and 0 once the budget is spent
    PROVOKE_TELL_CAPTURED, // a chosen call was left alone, since its stream was capturing
    PROVOKE_TELL_REFUSED,  // the driver refused to hold a stream for a granted delay
};

enum provoke_action {
    PROVOKE_NOTHING,
    PROVOKE_HOLD_STREAM, // before the call's work
    PROVOKE_HOLD_THREAD, // before the call itself
};

// Python frames come last, with PYTHON_MODULE as their path and their script_place as their address.
struct provoke_frame { // its path follows, without a terminator
    uint64_t address;  // as linked, so the same wherever the file is loaded
    struct build_id build_id;
    uint64_t path_size;
};

// Stands for a line of a script in every run, wherever the script lies.
static inline uint64_t script_place(const char *file, uint64_t line) {
    const char *slash = strrchr(file, '/');
    return hash_string(hash_word(0, line), slash ? slash + 1 : file);
}
