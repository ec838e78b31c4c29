// The size of the system's pages, which differs between processors and between kernels for one processor.
#pragma once

#include <stdint.h>
#include <unistd.h>

// A power of two. The C library only reads a variable, so a fault handler may call this.
static inline uintptr_t page_bytes(void) {
    return (uintptr_t)getpagesize();
}

static inline uintptr_t page_of(uintptr_t address) {
    return address & -page_bytes();
}
