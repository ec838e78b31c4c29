// A map from well-mixed 64-bit keys to pointers, for where a search must cost one cache miss and not uthash's several.
// A zeroed map is empty.
// Invariant: at most half the slots are used, and no empty slot lies between a key and its home.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct key_map {
    struct key_slot {
        uint64_t key;
        void *value; // NULL if the slot is empty
    } * slots;
    size_t count, capacity;
};

// Where the key's value is. If that is NULL the key is new, and the caller must store one before the next call.
void **key_map_place(struct key_map *map, uint64_t key);
void *key_map_find(const struct key_map *map, uint64_t key); // or NULL
void key_map_remove(struct key_map *map, uint64_t key);      // that is there
// The key will be wanted soon.
void key_map_prefetch(const struct key_map *map, uint64_t key);
void key_map_free(struct key_map *map);
bool key_map_is_consistent(const struct key_map *map);
