// Changes what the CPU may do on a range of pages.
#pragma once

#include "host/guard/span.h"

enum level { LEVEL_OPEN, LEVEL_READ_ONLY, LEVEL_CLOSED };

struct protection {
    enum level level;
    bool keyed; // by a protection key, which binds only the CPU
};

// The driver serves the GPU's own faults on managed memory and may hold them to the mapping's permissions,
// so such memory needs keys. The first call takes two of the process's fifteen.
bool protection_has_keys(void);
void protection_set(struct span pages, struct protection protection);
// Grows whenever pages are about to become more accessible.
uint64_t protection_relaxations(void);
bool protection_was_used(void);
bool protection_ever_near(uintptr_t address);
// A fork may fall between a change of the tables and the system call that follows it.
void protection_note_relaxing(struct span pages, bool keyed);
void protection_finish_in_child(void);
