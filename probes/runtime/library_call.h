// The call of a CUDA library that a thread is in, which the decoders attach to the work that it queues.
#pragma once

#include "base/array.h"
#include "runtime/shim.h"
#include "trace/library_call.h"

#define ANY_STREAM UINT64_MAX

enum { RELAYED_POINTERS_MAX = 8 };

// Its strings stay at their addresses for good.
struct call_operand {
    struct library_operand_item item; // without its name, which may have to wait for the channel
    const char *name, *function;
    uint64_t stream;  // a handle, in whose order the call touches it
    bool needs_relay; // it is a workspace that kernels may be handed without using it
};

struct library_call {
    const char *function;
    uint32_t flags, serial;
    ARRAY(struct call_operand) operands;
    uint64_t handed[RELAYED_POINTERS_MAX]; // the pointers into that workspace which its work has had so far
    size_t handed_count;
};

// NULL outside one.
SHIM_EXPORT struct library_call *streamsan_library_call(void);
void shim_set_library_call(struct library_call *call);
// As streamsan_name, for "NAME of FUNCTION".
SHIM_EXPORT uint32_t streamsan_operand_name(const struct call_operand *operand);
