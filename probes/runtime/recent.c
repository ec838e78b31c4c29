#include "runtime/recent.h"

#include "base/hash.h"
#include "runtime/huge_pages.h"

enum { IDS = 1 << ID_BITS, SERIES_LENGTH = 3, SEQUEL_BITS = 15, STACK_SLOTS = 1 << 15, NAME_SLOTS = 1 << 9 };

// An entry is a hash with an id in its lowest bits.
struct tables {
    _Atomic uint64_t names[NAME_SLOTS], stacks[STACK_SLOTS];
    struct sequel sequels[1 << SEQUEL_BITS];
};
ON_HUGE_PAGES(struct tables, tables)

void recent_start(void) {
    huge_pages_ask_for(tables(), sizeof *tables());
}

static uint32_t id_in(const _Atomic uint64_t *slot, uint64_t hash) {
    uint64_t entry = atomic_load_explicit(slot, memory_order_acquire);
    return (entry ^ hash) < IDS ? (uint32_t)(entry % IDS) : 0;
}

static void put(_Atomic uint64_t *slot, uint64_t hash, uint32_t id) {
    if (id_in(slot, hash) != id)
        atomic_store_explicit(slot, hash - hash % IDS + id, memory_order_release);
}

struct sequel *recent_sequel(stack_series series) {
    return &tables()->sequels[hash_word(0, series) >> (64 - SEQUEL_BITS)];
}

uint32_t recent_find_stack(stack_series series, uint64_t hash) {
    uint32_t id = id_in(&recent_sequel(series)->entry, hash);
    return id ? id : id_in(&tables()->stacks[hash % STACK_SLOTS], hash);
}

void recent_add_stack(stack_series *series, uint64_t hash, uint32_t id) {
    _Atomic uint64_t *foretold = &recent_sequel(*series)->entry;
    if (id_in(foretold, hash) != id) {
        put(foretold, hash, id);
        put(&tables()->stacks[hash % STACK_SLOTS], hash, id);
    }
    *series = (*series << ID_BITS | id) % ((uint64_t)1 << SERIES_LENGTH * ID_BITS);
    __builtin_prefetch(recent_sequel(*series));
}

uint32_t recent_find_name(uint64_t hash) {
    return id_in(&tables()->names[hash % NAME_SLOTS], hash);
}

uint32_t recent_add_name(uint64_t hash, uint32_t id) {
    put(&tables()->names[hash % NAME_SLOTS], hash, id);
    return id;
}
