// Which pointers an address may be an offset from. This is all that is left to say when the offset is unknown.
#pragma once

#include "kernel/analysis/expressions.h"

// An origin is an argument word or a symbol. 0 is none.
static inline int32_t origin_of_word(uint64_t offset) {
    return (int32_t)offset + 1;
}
static inline int32_t origin_of_symbol(uint64_t symbol) {
    return -(int32_t)symbol - 1;
}
static inline uint32_t origin_offset(int32_t origin) {
    return (uint32_t)(origin - 1);
}
static inline uint32_t origin_symbol(int32_t origin) {
    return (uint32_t)(-origin - 1);
}

enum { MOST_ORIGINS = 16 };

struct origins {
    int32_t items[MOST_ORIGINS]; // argument words and variables
    unsigned count;
    bool in_stack, in_arguments, in_shared;
    uint64_t lowest_in_stack, highest_in_stack;
    bool incomplete; // it may derive from none of these
};

// Tells whether the argument word at `offset` is a pointer in some launch.
struct pointer_test {
    bool (*passes)(void *context, uint64_t offset);
    void *context;
};

// Without a test, any 8-byte argument counts as a pointer.
struct origins origins_find(struct expr_table *exprs, expr address, const struct pointer_test *test);
