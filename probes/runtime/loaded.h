// The executable or library that an address of this process belongs to.
#pragma once

#include <limits.h>

#include "runtime/shim.h"

struct loaded_object {
    uint64_t start, end, bias;
    struct build_id build_id;
    bool read_only; // the address is in a segment that still equals the file
    uint64_t file_offset;
    char path[PATH_MAX];
};

SHIM_EXPORT bool streamsan_find_object(const void *address, struct loaded_object *object);
// Changes whenever a library is unloaded.
uint64_t loaded_generation(void);
// Loads a file that is installed beside the shim, keeping its symbols from the target.
void *loaded_open_sibling(const char *name);
bool loaded_is_ours(const void *address);
// A symbol that the shim may stand in front of, or NULL. It is found also in a library that was opened privately.
void *loaded_find_original(const char *name);
