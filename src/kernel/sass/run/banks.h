// What a launch finds in constant memory.
#pragma once

#include "kernel/sass/run/machine.h"

enum { STACK_TOP = 1 << 20 }; // made up

// Of 1, 2, 4 or 8 bytes.
struct value bank_load(struct machine *machine, unsigned bank, const struct value *place, uint32_t size);
struct value bank_load_argument(struct machine *machine, uint64_t offset, uint32_t size);
