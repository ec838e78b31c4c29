// Between two calls a framework runs through so much memory that each small page of a table is a miss in the TLB,
// which in a virtual machine costs as much as all else that a call does here.
#pragma once

#include <stdint.h>
#include <sys/mman.h>

#include "arch/machine.h"
#include "base/alloc.h"

// Defines `name()`, a zeroed `type` that starts at a huge page. Older loaders ignore such an alignment.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is one
#define ON_HUGE_PAGES(type, name)                                          \
    static inline type *name(void) {                                       \
        static char room[sizeof(type) + 2 * (size_t)ALLOC_HUGE];           \
        return (type *)(room + ALLOC_HUGE - (uintptr_t)room % ALLOC_HUGE); \
    }
// NOLINTEND(bugprone-macro-parentheses)

// A forked child finds it zeroed, as a shared huge page would be split by the next write.
static inline void huge_pages_ask_for(void *start, size_t size) {
    size = (size + ALLOC_HUGE - 1) / ALLOC_HUGE * ALLOC_HUGE;
    SYSTEM_CALL(madvise, (uintptr_t)start, size, MADV_HUGEPAGE);
    SYSTEM_CALL(madvise, (uintptr_t)start, size, MADV_WIPEONFORK);
}
