// The fat binary container: a header, then one entry for each target's PTX or machine code.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"

enum fatbin_kind { FATBIN_PTX = 1, FATBIN_CUBIN = 2 };
enum fatbin_packing { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD };
// Which devices a target suits: sm_90 and later ones, the family of sm_100f, or sm_90a alone.
enum fatbin_reach { REACH_LATER, REACH_FAMILY, REACH_EXACT };

struct fatbin_entry {
    enum fatbin_kind kind;
    enum fatbin_packing packing;
    enum fatbin_reach reach;
    unsigned architecture;
    const char *payload;
    size_t size, unpacked_size;
};

typedef ARRAY(struct fatbin_entry) fatbin_entries;

bool fatbin_recognise(const void *bytes, size_t size);
// Returns false if it is damaged.
bool fatbin_list(const void *bytes, size_t size, fatbin_entries *entries);
bool fatbin_entry_suits(const struct fatbin_entry *entry, unsigned architecture);
// For a packed entry: `unpacked_size` bytes that the caller frees, or NULL if it is damaged.
char *fatbin_unpack(const struct fatbin_entry *entry);
