#include "kernel/footprints.h"

#include "base/hash.h"
#include "kernel/analysis/origins.h"
#include "kernel/evaluate.h"
#include "kernel/launch/arguments.h"

enum { MOST_BYTES = 4 << 20, FIRST_BUCKETS = 8 };
// A key has the inputs' version, the arguments' size and the launch's shape, then a word for each input.
enum { KEY_VERSION, KEY_SIZE, KEY_SHAPE, KEY_INPUTS = KEY_SHAPE + 3 };
_Static_assert(offsetof(struct kernel_launch, grid) == 0 && offsetof(struct kernel_launch, block) == 12,
               "a launch starts with its shape");

// A hit takes so few instructions that calls, and the registers that they save, would be a good part of it.
#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

// An access that starts at a fixed distance from a pointer among the arguments.
struct relocation {
    uint64_t *start;
    uint64_t offset, distance;
};

// One allocation, in which the key is followed by all that the entry points to.
struct entry {
    struct entry *next;
    uint64_t hash;
    size_t size, relocation_count;
    struct relocation *relocations;
    struct kernel_footprint footprint;
    uint64_t key[];
};

struct footprint_cache {
    struct entry **buckets;
    size_t bucket_count, entry_count, bytes, next_evicted;
    uint64_t misses;
    ARRAY(uint64_t) key; // of the launch in hand
    struct argument_layout layout;
    struct kernel_footprint evaluated;
};

struct footprint_cache *footprint_cache_create(void) {
    return NEW(struct footprint_cache);
}

static size_t key_length(const struct inputs *inputs) {
    return KEY_INPUTS + inputs->words.count + inputs->distances.count;
}

// Returns its hash. The key must have room.
HOT uint64_t make_key(uint64_t *restrict key, const struct inputs *inputs, const struct kernel_launch *arranged,
                      size_t given_size) {
    uint64_t shape[3];
    memcpy(shape, arranged, sizeof shape);
    key[KEY_VERSION] = inputs->version;
    key[KEY_SIZE] = given_size;
    memcpy(key + KEY_SHAPE, shape, sizeof shape);
    // These products do not wait for each other, as a chain of hash_word would.
    uint64_t hash = (inputs->version << 16 ^ given_size) * 0x9e3779b97f4a7c15 + shape[0] * 0xbf58476d1ce4e5b9 +
                    shape[1] * 0x94d049bb133111eb + shape[2] * 0xff51afd7ed558ccd;
    key += KEY_INPUTS;
    for (size_t i = 0; i < inputs->words.count; i++)
        hash = hash_word(hash, *key++ = input_key(&inputs->words.items[i], arranged));
    for (size_t i = 0; i < inputs->distances.count; i++)
        hash = hash_word(hash, *key++ = input_distance(&inputs->distances.items[i], arranged));
    return hash;
}

// By the hash's highest bits, which depend on all of the key.
static struct entry **bucket_of(const struct footprint_cache *cache, uint64_t hash) {
    return &cache->buckets[(hash >> 32) * cache->bucket_count >> 32];
}

HOT bool has_key(const struct entry *entry, const uint64_t *key, size_t length) {
    if (memcmp(entry->key, key, KEY_INPUTS * sizeof *key) != 0)
        return false;
    for (size_t i = KEY_INPUTS; i < length; i++) // keys of one version have one length
        if (entry->key[i] != key[i])
            return false;
    return true;
}

HOT struct entry *find_entry(struct footprint_cache *cache, const struct inputs *inputs,
                             const struct kernel_launch *arranged, size_t given_size) {
    size_t length = key_length(inputs);
    if (length > cache->key.capacity) // longer than that of any entry
        return NULL;
    struct entry *entry = *bucket_of(cache, make_key(cache->key.items, inputs, arranged, given_size));
    while (entry && !has_key(entry, cache->key.items, length))
        entry = entry->next;
    return entry;
}

static void link_entry(struct footprint_cache *cache, struct entry *entry) {
    struct entry **bucket = bucket_of(cache, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow_buckets(struct footprint_cache *cache) {
    struct entry **old = cache->buckets;
    size_t old_count = cache->bucket_count;
    cache->bucket_count = old_count ? 2 * old_count : FIRST_BUCKETS;
    cache->buckets = alloc_zeroed(cache->bucket_count * sizeof(struct entry *));
    for (size_t i = 0; i < old_count; i++) {
        for (struct entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(cache, entry);
        }
    }
    free(old);
}

// In the order of their hashes, which unlike age keeps some hits when a program cycles through more than will fit.
static void evict_down_to(struct footprint_cache *cache, size_t bytes) {
    while (cache->bytes > bytes) {
        struct entry **bucket = &cache->buckets[cache->next_evicted++ & (cache->bucket_count - 1)], *entry = *bucket;
        if (!entry)
            continue;
        *bucket = entry->next;
        cache->bytes -= entry->size;
        cache->entry_count--;
        free(entry);
    }
}

static void *append_bytes(char **end, const void *bytes, size_t size) {
    void *start = *end;
    *end += size;
    return size ? memcpy(start, bytes, size) : start;
}

static struct entry *make_entry(const struct footprint_cache *cache, const piece_list *pieces,
                                const struct kernel_launch *arranged) {
    struct kernel_footprint footprint = cache->evaluated;
    size_t key_size = cache->key.count * sizeof *cache->key.items;
    size_t relocations_size = pieces->count * sizeof(struct relocation);
    size_t accesses_size = footprint.accesses.count * sizeof *footprint.accesses.items;
    size_t opaque_size = footprint.opaque_arguments.count * sizeof *footprint.opaque_arguments.items;
    size_t descriptors_size = footprint.descriptors.count * sizeof *footprint.descriptors.items;
    size_t size = sizeof(struct entry) + key_size + relocations_size + accesses_size + descriptors_size + opaque_size;
    struct entry *entry = alloc_resize(NULL, size);
    char *end = (char *)entry->key;
    *entry = (struct entry){.size = size};
    append_bytes(&end, cache->key.items, key_size);
    entry->relocations = (struct relocation *)end;
    end += relocations_size;
    footprint.accesses.items = append_bytes(&end, footprint.accesses.items, accesses_size);
    footprint.descriptors.items = append_bytes(&end, footprint.descriptors.items, descriptors_size);
    footprint.opaque_arguments.items = append_bytes(&end, footprint.opaque_arguments.items, opaque_size);
    footprint.accesses.capacity = footprint.accesses.count;
    footprint.descriptors.capacity = footprint.descriptors.count;
    footprint.opaque_arguments.capacity = footprint.opaque_arguments.count;
    entry->footprint = footprint;
    for (size_t i = 0; i < pieces->count; i++) {
        if (pieces->items[i].origin <= 0)
            continue;
        uint64_t *start = &footprint.accesses.items[i].region.start, offset = origin_offset(pieces->items[i].origin);
        entry->relocations[entry->relocation_count++] =
            (struct relocation){start, offset, *start - argument_word(arranged, offset)};
    }
    return entry;
}

COLD const struct kernel_footprint *add_entry(struct footprint_cache *cache, struct kernel_summary *summary,
                                              const struct kernel_launch *launch,
                                              const struct kernel_launch *arranged) {
    cache->misses++;
    if (!summary->inputs.version)
        inputs_renew(&summary->inputs);
    const piece_list *pieces = evaluate_launch(summary, launch, &cache->evaluated, &summary->inputs, NULL);
    // If that found more inputs, the kernel's older entries can no longer match, and wait for eviction.
    cache->key.count = key_length(&summary->inputs);
    ARRAY_RESERVE(cache->key, cache->key.count);
    uint64_t hash = make_key(cache->key.items, &summary->inputs, arranged, launch->arguments_size);
    struct entry *entry = make_entry(cache, pieces, arranged);
    entry->hash = hash;
    evict_down_to(cache, entry->size < MOST_BYTES ? MOST_BYTES - entry->size : 0);
    cache->bytes += entry->size;
    if (2 * ++cache->entry_count > cache->bucket_count)
        grow_buckets(cache);
    link_entry(cache, entry);
    return &entry->footprint;
}

HOT const struct kernel_footprint *get_arranged(struct footprint_cache *cache, struct kernel_summary *summary,
                                                const struct kernel_launch *launch,
                                                const struct kernel_launch *arranged) {
    struct entry *entry = find_entry(cache, &summary->inputs, arranged, launch->arguments_size);
    if (!entry)
        return add_entry(cache, summary, launch, arranged);
    for (size_t i = 0; i < entry->relocation_count; i++) {
        const struct relocation *relocation = &entry->relocations[i];
        uint64_t pointer;
        memcpy(&pointer, arranged->arguments + relocation->offset, sizeof pointer);
        *relocation->start = pointer + relocation->distance;
    }
    return &entry->footprint;
}

COLD const struct kernel_footprint *get_overaligned(struct footprint_cache *cache, struct kernel_summary *summary,
                                                    const struct kernel_launch *launch) {
    struct kernel_launch arranged = *launch;
    arguments_arrange(summary, &arranged, &cache->layout);
    return get_arranged(cache, summary, launch, &arranged);
}

const struct kernel_footprint *footprint_cache_get(struct footprint_cache *cache, struct kernel_summary *summary,
                                                   const struct kernel_launch *launch) {
    return arguments_may_move(summary) ? get_overaligned(cache, summary, launch)
                                       : get_arranged(cache, summary, launch, launch);
}

uint64_t footprint_cache_misses(const struct footprint_cache *cache) {
    return cache->misses;
}

void footprint_cache_free(struct footprint_cache *cache) {
    if (!cache)
        return;
    evict_down_to(cache, 0);
    free(cache->buckets);
    ARRAY_FREE(cache->key);
    ARRAY_FREE(cache->layout.moved);
    kernel_footprint_free(&cache->evaluated);
    free(cache);
}
