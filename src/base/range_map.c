#include "base/range_map.h"

#include <string.h>

#include "base/pool.h"

enum { LEAF_RANGES = 31, CACHE_LINE = 64 };

struct range_leaf {
    size_t count;
    uint64_t starts[LEAF_RANGES];
    struct byte_range *ranges[LEAF_RANGES];
    uint64_t padding; // to whole cache lines
};

static struct pool leaf_pool;

static struct range_leaf *empty_leaf(void) {
    struct range_leaf *leaf = pool_take(&leaf_pool, sizeof *leaf);
    leaf->count = 0;
    return leaf;
}

// The index of the last key that is not above `wanted`, or 0. It has no branch to mispredict.
static size_t last_not_above(const uint64_t *keys, size_t count, uint64_t wanted) {
    size_t low = 0;
    for (size_t half; (half = count / 2); count -= half)
        low += keys[low + half] <= wanted ? half : 0;
    return low;
}

// Moves the ranges from `from` on into a new leaf after this one.
static struct range_leaf *split(struct range_map *map, size_t index, size_t from, uint64_t key) {
    struct range_leaf *leaf = map->leaves.items[index], *upper = empty_leaf();
    upper->count = leaf->count - from;
    leaf->count = from;
    memcpy(upper->starts, leaf->starts + from, upper->count * sizeof *upper->starts);
    memcpy(upper->ranges, leaf->ranges + from, upper->count * sizeof *upper->ranges);
    ARRAY_INSERT(map->keys, index + 1, key);
    ARRAY_INSERT(map->leaves, index + 1, upper);
    return upper;
}

void range_map_insert(struct range_map *map, struct byte_range *range) {
    if (!map->leaves.count) {
        ARRAY_PUSH(map->keys, range->start);
        ARRAY_PUSH(map->leaves, empty_leaf());
    }
    size_t index = last_not_above(map->keys.items, map->keys.count, range->start);
    struct range_leaf *leaf = map->leaves.items[index];
    if (leaf->count == LEAF_RANGES) {
        // Addresses mostly rise, and would leave every leaf half empty.
        size_t from = range->start > leaf->starts[LEAF_RANGES - 1] ? LEAF_RANGES - 1 : LEAF_RANGES / 2;
        struct range_leaf *upper = split(map, index, from, leaf->starts[from]);
        if (range->start > upper->starts[0]) {
            leaf = upper;
            index++;
        }
    }
    size_t at = leaf->count++;
    for (; at > 0 && leaf->starts[at - 1] > range->start; at--) {
        leaf->starts[at] = leaf->starts[at - 1];
        leaf->ranges[at] = leaf->ranges[at - 1];
    }
    leaf->starts[at] = range->start;
    leaf->ranges[at] = range;
    map->keys.items[index] = leaf->starts[0];
}

void range_map_remove(struct range_map *map, const struct byte_range *range) {
    size_t index = last_not_above(map->keys.items, map->keys.count, range->start);
    struct range_leaf *leaf = map->leaves.items[index];
    size_t at = last_not_above(leaf->starts, leaf->count, range->start), after = --leaf->count - at;
    memmove(leaf->starts + at, leaf->starts + at + 1, after * sizeof *leaf->starts);
    memmove(leaf->ranges + at, leaf->ranges + at + 1, after * sizeof *leaf->ranges);
    map->keys.items[index] = leaf->starts[0];
    if (!leaf->count) {
        pool_give(&leaf_pool, leaf);
        ARRAY_REMOVE(map->keys, index);
        ARRAY_REMOVE(map->leaves, index);
    }
}

struct byte_range *range_map_first(const struct range_map *map, uint64_t start, uint64_t end) {
    if (!map->leaves.count || start >= end)
        return NULL;
    size_t index = last_not_above(map->keys.items, map->keys.count, start);
    const struct range_leaf *leaf = map->leaves.items[index];
    // In a large map the leaf is far away, and its lines should come together and not one after another.
    for (size_t line = CACHE_LINE; map->leaves.count > 1 && line < sizeof *leaf; line += CACHE_LINE)
        __builtin_prefetch((const char *)leaf + line);
    size_t at = last_not_above(leaf->starts, leaf->count, start);
    __builtin_prefetch((const char *)leaf->ranges[at] + CACHE_LINE); // the caller is about to read its struct
    if (leaf->starts[at] <= start && leaf->ranges[at]->end <= start && ++at == leaf->count) {
        if (++index == map->leaves.count)
            return NULL;
        leaf = map->leaves.items[index];
        at = 0;
    }
    return leaf->starts[at] < end ? leaf->ranges[at] : NULL;
}

void range_map_free(struct range_map *map) {
    ARRAY_EACH (leaf, map->leaves)
        pool_give(&leaf_pool, *leaf);
    ARRAY_FREE(map->keys);
    ARRAY_FREE(map->leaves);
}

bool range_map_is_consistent(const struct range_map *map) {
    bool good = map->keys.count == map->leaves.count;
    uint64_t reached = 0;
    for (size_t index = 0; good && index < map->leaves.count; index++) {
        const struct range_leaf *leaf = map->leaves.items[index];
        good = leaf->count && map->keys.items[index] == leaf->starts[0];
        for (size_t at = 0; good && at < leaf->count; reached = leaf->ranges[at++]->end)
            good = leaf->starts[at] == leaf->ranges[at]->start && reached <= leaf->starts[at] &&
                   leaf->starts[at] < leaf->ranges[at]->end;
    }
    return good;
}
