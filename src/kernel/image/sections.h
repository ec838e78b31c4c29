// The sections of a cubin that may be damaged.
#pragma once

#include <elf.h>
#include <stdbool.h>

#include "base/array.h"

struct cubin_section {
    const char *name;
    const char *bytes; // need not be aligned
    size_t size;       // 0 if it has no bytes in the file
    uint32_t type, link, info;
};

typedef ARRAY(struct cubin_section) cubin_sections;

// By index; empty if the table is not sound. The strings belong to the cubin.
cubin_sections sections_list(const void *bytes, size_t size);
// The one whose name is the two parts joined, or NULL.
const struct cubin_section *sections_find(const cubin_sections *sections, const char *prefix, const char *rest);
// Empty if the offset is outside the table, or the string has no end.
const char *section_string(const struct cubin_section *strings, size_t offset);
// Copies the item with that index, and returns whether there is one.
bool section_item(const struct cubin_section *section, size_t index, void *item, size_t item_size);
