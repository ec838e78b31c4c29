// The calling thread's return addresses, innermost first.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NATIVE_DEPTH = 96 };

struct native_stack {
    size_t count;
    uint64_t hash; // of the addresses
};

void unwinder_start(void);
// Passes through signal frames.
size_t unwinder_walk(void **addresses, size_t capacity);
// The same from the caller on, without the walk if this very stack has come up often enough. `*guess` names a kept
// stack to try first, or is 0, and is put right.
struct native_stack unwinder_recall(void *addresses[NATIVE_DEPTH], _Atomic uint32_t *guess);
void unwinder_prefetch(uint32_t guess);
