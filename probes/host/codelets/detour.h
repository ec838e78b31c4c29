// Applies patches to a loaded object, so that its functions pass through hooks.
#pragma once

#include <link.h>
#include <stdbool.h>

#include "protocol/patch.h"

// One function's patched bytes, which tell a library that is still loaded from a fresh copy at the same address.
struct detour_sample {
    const void *function; // NULL if none was hooked
    uint8_t jump[PATCH_JUMP_SIZE];
};

// Each function that cannot be hooked becomes a blind spot.
struct detour_sample detour_apply(const struct dl_phdr_info *object, enum patch_request purpose,
                                  const struct patch *patches, size_t count);
bool detour_was_lost(const struct dl_phdr_info *object, const struct detour_sample *sample);
