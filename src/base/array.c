#include "base/array.h"

void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return alloc_resize(items, *capacity * item_size);
}
