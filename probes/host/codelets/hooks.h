// What runs when a function that --codelet names is entered and left.
#pragma once

#include "protocol/patch.h"

struct hook {
    enum patch_request purpose;
    void *function;
    void *resume; // runs the function without passing through the hook
    char name[PATCH_NAME_MAX];
};

// Returns NULL, or why this process cannot have hooks.
const char *hooks_prepare(void);
