// What an address derives from. That gives a pointer's direction, and lets a footprint move with it.
#pragma once

#include "kernel/sass/run/inputs.h"

typedef uint16_t base;

enum { SET_SIZE = 8 };

enum {
    NO_BASE,
    FIRST_ARGUMENT_BASE, // for each 8 bytes of the arguments
    ANY_ARGUMENT_BASE = FIRST_ARGUMENT_BASE + ARGUMENT_WORDS,
    SHARED_BASE,
    LOCAL_BASE,
    CONSTANTS_BASE,
    SUBTRACTED_BASE,     // a pointer was taken off, so the others of its set may have cancelled
    UNKNOWN_BASE,        // only ever a member of a set
    FIRST_VARIABLE_BASE, // for each of the code's symbols
    FIRST_SET_BASE = 0x8000,
};

struct base_set {
    base members[SET_SIZE]; // sorted, and followed by NO_BASE if there is room
};

struct bases {
    ARRAY(struct base_set) sets;
    struct input_tracker *inputs;
};

struct base_set bases_members(const struct bases *bases, base of);
base bases_join(struct bases *bases, base a, base b);
// Something but an address depends on where it points. Returns false if we do not know that: it is a variable's.
bool bases_pin(struct bases *bases, base pinned);
bool bases_have_variable(const struct bases *bases, base of);

static inline bool base_is_argument(base one) {
    return one >= FIRST_ARGUMENT_BASE && one < ANY_ARGUMENT_BASE;
}

static inline bool base_is_variable(base one) {
    return one >= FIRST_VARIABLE_BASE && one < FIRST_SET_BASE;
}

// Made up, and far from any boundary.
static inline uint64_t variable_address(base variable) {
    return (uint64_t)variable << 40 | 1ULL << 31;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator
#define MEMBER_EACH(member, set) \
    for (const base *member = (set).members; member < (set).members + SET_SIZE && *member; member++)
// NOLINTEND(bugprone-macro-parentheses)
