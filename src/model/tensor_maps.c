#include "model/tensor_maps.h"

#include "base/table.h"

enum { TENSOR_MAPS_MAX = 1 << 16 };
// A map is aligned to 64 bytes or more in the constant bank, where the arguments start at a multiple of this.
enum { LEAST_ALIGNMENT = 16 };

struct map_key {
    uint64_t words[TENSOR_MAP_SIZE / sizeof(uint64_t)];
};

struct tensor_map {
    struct map_key key;
    struct region region;
    UT_hash_handle hh;
};

// CUTLASS and Triton clear one bit of a small tensor's map after encoding it, to avoid a fault of drivers up to 13.1.
static struct map_key key_of(const void *bytes) {
    struct map_key key;
    memcpy(&key, bytes, sizeof key);
    key.words[1] &= ~(UINT64_C(1) << 21);
    return key;
}

static struct tensor_map *find(const struct tensor_maps *maps, const void *bytes) {
    struct map_key key = key_of(bytes);
    return TABLE_FIND(maps->table, key);
}

void tensor_maps_take(struct tensor_maps *maps, const struct tensor_map_record *record) {
    const struct tensor_map *former = record->count == TENSOR_MAP_SIZE ? find(maps, RECORD_ITEMS(record)) : NULL;
    struct region region = former ? former->region : record->region;
    region.start = record->region.start;
    if (!region_normalise(&region) || !region.width)
        return;
    struct tensor_map *map = find(maps, record->bytes);
    if (!map && HASH_COUNT(maps->table) == TENSOR_MAPS_MAX)
        map = maps->table;
    if (map)
        HASH_DEL(maps->table, map);
    else
        map = NEW(struct tensor_map);
    *map = (struct tensor_map){key_of(record->bytes), .region = region};
    TABLE_ADD(maps->table, key, map);
}

const struct region *tensor_maps_find(const struct tensor_maps *maps, const struct launch_record *launch,
                                      size_t offset) {
    if (!maps->table || offset % LEAST_ALIGNMENT || offset + TENSOR_MAP_SIZE > launch->count)
        return NULL;
    const struct tensor_map *map = find(maps, (const char *)RECORD_ITEMS(launch) + offset);
    return map ? &map->region : NULL;
}

void tensor_maps_free(struct tensor_maps *maps) {
    TABLE_FREE(maps->table, free);
}
