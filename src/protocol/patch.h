// SERVICE_CODELETS: what the shim and the command say to each other about --codelet, once for each loaded file.
// The question's topic is a patch_request, and it carries the open file. The answer's bytes are patches.
#pragma once

#include <stdint.h>

enum patch_request {
    PATCH_CODELETS, // the functions that the user named
    PATCH_LONG_JUMPS,
};

enum { PATCH_JUMP_SIZE = 5, PATCH_CODE_MAX = 64, PATCH_FIXUPS_MAX = 8, PATCH_NAME_MAX = 256, PATCH_REFUSAL_MAX = 80 };

// A jump replaces the function's first bytes, and `code` does what they did and then rejoins the function.
struct patch {
    uint64_t address; // as linked
    uint8_t original[PATCH_JUMP_SIZE];
    uint8_t code[PATCH_CODE_MAX]; // encoded as if it stood at `address`
    uint8_t code_size, fixup_count;
    uint8_t fixups[PATCH_FIXUPS_MAX]; // where `code` holds a 32-bit distance, to adjust when it is placed
    char name[PATCH_NAME_MAX];
    char refusal[PATCH_REFUSAL_MAX]; // if not empty, why the function cannot be hooked
};
