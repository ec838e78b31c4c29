// An executable or library on disk: its bytes, symbols and debugging information, each read on first use.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "trace/records.h"

struct binary;

struct location {
    const char *function; // mangled; NULL if unknown
    uint64_t offset;      // from the function's start, or the address itself
    const char *file, *directory;
    uint32_t line, function_line;
};
typedef ARRAY(struct location) location_list;

// Binaries are shared through `all`, and opened at once, since programs delete what they generate.
// A file that is missing or has another build id gives a binary with no contents.
struct binary *binary_open(struct binary **all, const char *path, const struct build_id *build_id);
void binary_release(struct binary *binary);
// Closes those that have had no user for the last few calls of this.
void binaries_trim(struct binary **all);
void binaries_free(struct binary **all);

const char *binary_path(const struct binary *binary);
const unsigned char *binary_bytes(const struct binary *binary, size_t *size);
// Appends the function at a link-time address, after any that were inlined into it there. Strings last as long as
// the binary.
void binary_locate(struct binary *binary, uint64_t address, location_list *locations);
