// The pointers that one evaluation has loaded from known memory. Each is appended to the launch's arguments, so that
// all else treats it as a pointer that the kernel was handed.
#pragma once

#include "kernel/kernel.h"

enum { LOADED_POINTERS_MAX = 2048 };

struct pointer_loads {
    const struct known_memory *memory;
    struct kernel_launch *launch;
    uint64_t *words;
    size_t given;         // how many of them are true arguments
    ARRAY(int) arguments; // for each of the rest, the parameter that led to it, or -1
};

// From now on the launch's arguments are a copy that grows.
void loads_open(struct pointer_loads *loads, const struct known_memory *memory, struct kernel_launch *launch);
void loads_close(struct pointer_loads *loads);

// Whether a load from an address between these two may give a pointer.
bool loads_may_find(const struct pointer_loads *loads, const char *variable, uint64_t lowest, uint64_t highest);
// Gives the offset among the arguments of the pointer at that address. Returns false if none is known.
bool loads_take(struct pointer_loads *loads, const char *variable, uint64_t address, int argument, uint32_t *offset);

// `loads` may be NULL.
static inline bool loads_have(const struct pointer_loads *loads, uint64_t offset) {
    return loads && offset / sizeof(uint64_t) >= loads->given;
}

static inline int loads_argument(const struct pointer_loads *loads, uint64_t offset) {
    return loads->arguments.items[offset / sizeof(uint64_t) - loads->given];
}
