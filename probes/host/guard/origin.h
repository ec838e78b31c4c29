// Whose code made a faulting access.
#pragma once

#include <stddef.h>
#include <ucontext.h>

#include "base/region.h"

enum { ORIGIN_DEPTH = 64 };

struct origin {
    void *frames[ORIGIN_DEPTH]; // as return addresses, from the faulting instruction outwards
    size_t count;
    bool in_driver; // on a thread of its own, or in a call that the probe does not follow
};

// Notes where the C library and the driver are loaded.
void origin_start(void);
void origin_find(const ucontext_t *context, struct origin *origin);

// Whether the code there goes to sleep on locks by system calls of its own, which no hook sees.
bool origin_sleeps_unseen(uintptr_t pc);

// The C library's string functions load a little past the end of their operand, and ignore what they get.
// So a load of theirs that closely follows a harmless one proves nothing.
void origin_note_harmless(uintptr_t pc, uintptr_t address);
bool origin_reads_ahead(uintptr_t pc, uintptr_t address, enum access_mode mode);
