// Tells the disassembler of the machine code in saved traces before the analysis reaches it.
#pragma once

#include "kernel/sass/disassembler.h"

struct look_ahead {
    struct disassembler *disassembler;
    char *const *paths;
    size_t count;
};

// The traces are read for it once, and only if a listing misses the cache. `ahead` must last until then.
void look_ahead_arrange(struct look_ahead *ahead);
