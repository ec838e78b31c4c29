// Loads of the pointers that machine->loads knows. Both return false for any other word, and may narrow the box.
#pragma once

#include "kernel/sass/run/machine.h"

bool load_pointer(struct machine *machine, struct value address, uint32_t skip, struct value *loaded);
// All or half of one, from the bank of __constant__ variables.
bool load_constant_pointer(struct machine *machine, struct value place, uint32_t size, struct value *loaded);
