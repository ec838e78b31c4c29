// Moves the first instructions of a function aside, to make room for a jump.
// All that the command knows of the processor is behind this header, in prologue_x86_64.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/patch.h"

// Returns NULL, or why this machine's functions cannot be hooked.
const char *prologue_obstacle(void);
// Takes an ELF header's e_machine.
bool prologue_can_decode(unsigned machine);
// Fills in `patch`, whose address must be set, or else its refusal.
// The function has `size` bytes; `available` counts the padding after it too.
void prologue_move(struct patch *patch, const uint8_t *bytes, size_t size, size_t available);
