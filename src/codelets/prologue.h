// Moves the first instructions of an x86-64 function aside, to make room for a jump.
#pragma once

#include <stddef.h>

#include "codelets/patch.h"

// Fills in `patch`, whose address must be set, or else its refusal.
// The function has `size` bytes; `available` counts the padding after it too.
void prologue_move(struct patch *patch, const uint8_t *bytes, size_t size, size_t available);
