// Finds the functions of an ELF file that match patterns, and plans a patch for each.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "protocol/patch.h"

struct patterns {
    const char *const *texts;
    bool *matched; // for each; only ever set
    size_t count;
};

typedef ARRAY(struct patch) patch_list;

// Finds nothing in a file that is not ELF, or is for another processor.
patch_list functions_plan(int file, const struct patterns *patterns);
