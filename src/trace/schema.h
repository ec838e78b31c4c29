// What each type of record looks like, so that one routine can validate them all and another print them.
#pragma once

#include <stdbool.h>

#include "trace/records.h"

struct field {
    const char *name;
    uint16_t offset, size;
    bool hexadecimal;
};

struct schema {
    const char *name;
    uint16_t fixed_size;
    uint16_t count_offset, item_size; // 0 without items
    bool has_strings;
    const struct field *fields, *item_fields; // each ends with a zeroed one; may be NULL
};

const struct schema *schema_of(unsigned type); // NULL for an unknown type
const struct field *schema_of_library_operand(void);
uint32_t record_item_count(const struct record *record);

// Whether its type is known and all its parts lie within its size. Later stages rely on that, and on nothing more.
bool record_is_valid(const struct record *record);

// Walks a valid record's strings; past the last it yields empty ones.
struct strings {
    const char *next, *end;
};
struct strings record_strings(const struct record *record);
const char *strings_next(struct strings *strings);

static inline const char *record_string(const struct record *record) {
    struct strings strings = record_strings(record);
    return strings_next(&strings);
}

#define NODE_WORK_EACH(work, node)                                                \
    for (const struct record *(work) = RECORD_ITEMS(node);                        \
         (const char *)(work) < (const char *)RECORD_ITEMS(node) + (node)->count; \
         (work) = (const void *)((const char *)(work) + (work)->size))

// Builds a record from its fixed struct and a tail, in a new allocation.
struct record *record_create(enum record_type type, const void *fixed, const void *tail, size_t tail_size);
