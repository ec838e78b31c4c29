// Typed growable arrays. A zeroed one is empty. The macros evaluate the array more than once.
#pragma once

#include <stdlib.h>

#include "base/alloc.h"

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)              \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

static inline void *array_with_room(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return items;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return alloc_resize(items, *capacity * item_size);
}

#define ARRAY_RESERVE(array, needed) \
    ((array).items = array_with_room((array).items, &(array).capacity, (needed), sizeof *(array).items))

#define ARRAY_PUSH(array, ...)                              \
    do {                                                    \
        __typeof__(*(array).items) pushed_ = (__VA_ARGS__); \
        ARRAY_RESERVE(array, (array).count + 1);            \
        (array).items[(array).count++] = pushed_;           \
    } while (0)

// Moves the last item into the gap, so order is not kept.
#define ARRAY_SWAP_OUT(array, index) ((array).items[index] = (array).items[--(array).count])

#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define ARRAY_EACH(item, array) \
    for (__auto_type item = (array).items; item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses)
