// Typed growable arrays. A zeroed one is empty. The macros evaluate the array more than once.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)              \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

__attribute__((cold)) void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size);

static inline void *array_with_room(void *items, size_t *capacity, size_t needed, size_t item_size) {
    return needed <= *capacity ? items : array_grown(items, capacity, needed, item_size);
}

#define ARRAY_RESERVE(array, needed)                                                                        \
    do {                                                                                                    \
        if ((needed) > (array).capacity)                                                                    \
            (array).items = array_grown((array).items, &(array).capacity, (needed), sizeof *(array).items); \
    } while (0)

#define ARRAY_PUSH(array, ...)                              \
    do {                                                    \
        __typeof__(*(array).items) pushed_ = (__VA_ARGS__); \
        ARRAY_RESERVE(array, (array).count + 1);            \
        (array).items[(array).count++] = pushed_;           \
    } while (0)

#define ARRAY_INSERT(array, index, ...)                                                                         \
    do {                                                                                                        \
        size_t at_ = (index);                                                                                   \
        ARRAY_RESERVE(array, (array).count + 1);                                                                \
        memmove((array).items + at_ + 1, (array).items + at_, ((array).count++ - at_) * sizeof *(array).items); \
        (array).items[at_] = (__VA_ARGS__);                                                                     \
    } while (0)

#define ARRAY_REMOVE(array, index)                                                                              \
    do {                                                                                                        \
        size_t at_ = (size_t)(index);                                                                           \
        memmove((array).items + at_, (array).items + at_ + 1, (--(array).count - at_) * sizeof *(array).items); \
    } while (0)

// Moves the last item into its place, so order is not kept.
#define ARRAY_SWAP_OUT(array, index) ((array).items[index] = (array).items[--(array).count])

#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

// The body must not change the array's length.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define ARRAY_EACH(item, array)                                                                                   \
    for (__typeof__(&*(array).items) item = (array).items, item##_end = item + (array).count; item != item##_end; \
         item++)
// NOLINTEND(bugprone-macro-parentheses)
