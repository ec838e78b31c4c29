// uthash, set up with our hash and allocator. Include this in its place.
#pragma once

#include "base/alloc.h"
#include "base/hash.h"

#define HASH_FUNCTION(key, size, result) ((result) = (unsigned)(hash_bytes(0, key, size) >> 32))
#define uthash_malloc(size) alloc_resize(NULL, size)

#include <uthash.h>

// For entries whose handle is called hh and whose key is the member `field`.
#define TABLE_FIND(table, key)                             \
    ({                                                     \
        __typeof__(&*(table)) found_;                      \
        HASH_FIND(hh, table, &(key), sizeof(key), found_); \
        found_;                                            \
    })
#define TABLE_ADD(table, field, entry) HASH_ADD(hh, table, field, sizeof((entry)->field), entry)

// The body may delete and free `entry`.
// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a declarator
#define HASH_EACH(entry, table)                                                                            \
    for (__typeof__(&*(table)) entry = (table), entry##_next; entry && (entry##_next = entry->hh.next, 1); \
         entry = entry##_next)
// NOLINTEND(bugprone-macro-parentheses)

#define TABLE_FREE(table, release) \
    HASH_EACH (doomed, table) {    \
        HASH_DEL(table, doomed);   \
        release(doomed);           \
    }
