#include "base/key_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum { FIRST_CAPACITY = 16 };

static size_t home_of(const struct key_map *map, uint64_t key) {
    return (key >> 32) & (map->capacity - 1);
}

static struct key_slot *slot_for(const struct key_map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct key_map *map) {
    struct key_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    size_t size = map->capacity * sizeof *map->slots;
    map->slots = memset(alloc_table(size), 0, size);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void **key_map_place(struct key_map *map, uint64_t key) {
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    struct key_slot *slot = slot_for(map, key);
    map->count += !slot->value;
    slot->key = key;
    return &slot->value;
}

void *key_map_find(const struct key_map *map, uint64_t key) {
    return map->count ? slot_for(map, key)->value : NULL;
}

// Later keys of the run move back into the hole, unless that would put them before their home.
void key_map_remove(struct key_map *map, uint64_t key) {
    size_t mask = map->capacity - 1, hole = (size_t)(slot_for(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void key_map_prefetch(const struct key_map *map, uint64_t key) {
    if (map->count)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}

void key_map_free(struct key_map *map) {
    free(map->slots);
    *map = (struct key_map){0};
}

bool key_map_is_consistent(const struct key_map *map) {
    size_t reachable = 0;
    for (size_t i = 0; i < map->capacity; i++)
        reachable += map->slots[i].value && slot_for(map, map->slots[i].key) == &map->slots[i];
    return reachable == map->count && 2 * map->count <= map->capacity;
}
