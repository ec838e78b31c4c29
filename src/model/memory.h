// The allocations of one process. A reused address is a new object.
#pragma once

#include "base/intervals.h"
#include "model/operation.h"

enum { MEMORY_TEXTURE = MEMORY_KIND_LIMIT, MEMORY_SURFACE, MEMORY_UNSEEN };

struct allocation {
    struct interval range; // empty for what has no address: arrays, textures, variables that were never looked up
    unsigned references;
    unsigned kind; // enum memory_kind, or one of those above
    uint64_t size;
    uint64_t origin; // what accesses call its first byte
    uint64_t context;
    uint64_t backing; // virtual memory's handle; the address or array behind an alias or a texture
    bool backed_by_array;
    struct call call;
    char *name;              // of a variable
    struct operation *birth; // of stream-ordered memory
    struct operation *death; // NULL while it lives
    bool subdivided;         // some kernel was handed a pointer into its middle, so it may hold several buffers
    struct interval *history[ACCESS_ATOMIC + 1];
    struct clock users[ACCESS_ATOMIC + 1]; // covers every entry of that history
    bool used_early;                       // a use before its birth has been reported
    struct allocation_key {
        uint64_t kind, handle;
    } key; // if it is found by a handle or a name
    UT_hash_handle hh;
    struct allocation *prev, *next; // among the living, or the remembered dead
};

struct memory {
    struct interval *live, *dead, *latest_found;
    struct allocation *by_key, *living, *remembered;
    size_t remembered_count;
    size_t textures;
    struct allocation unseen; // stands for pageable memory, and for any other that was never seen allocated
    interval_list found;
};

void memory_init(struct memory *memory);
// Histories must be empty by now.
void memory_free(struct memory *memory);

// The caller has already buried whatever lived there.
struct allocation *memory_add(struct memory *memory, unsigned kind, uint64_t address, uint64_t size,
                              const struct call *call);
// Takes it out of the living. Its history must be empty. Stale pointers to it are recognised for a while.
void memory_bury(struct memory *memory, struct allocation *allocation, struct operation *death);

// A launch asks about each of its pointers more than once.
static inline struct allocation *memory_at(struct memory *memory, uint64_t address) {
    struct interval *latest = memory->latest_found;
    if (!latest || address < latest->start || address >= latest->end)
        memory->latest_found = intervals_holding(memory->live, address);
    return (struct allocation *)memory->latest_found;
}

static inline struct allocation *memory_dead_at(const struct memory *memory, uint64_t address) {
    return (struct allocation *)intervals_holding(memory->dead, address);
}

// Arrays, textures and surfaces; NULL if there is none.
struct allocation *memory_by_handle(struct memory *memory, unsigned kind, uint64_t handle);
// These two make one on first use.
struct allocation *memory_array(struct memory *memory, uint64_t handle);
struct allocation *memory_variable(struct memory *memory, uint32_t image, uint32_t device, const char *name);
void memory_place_variable(struct memory *memory, struct allocation *variable, uint64_t address, uint64_t size);

// Appends `access`, whose region holds addresses, once for each allocation that it concerns.
void memory_resolve(struct memory *memory, struct access access, access_list *accesses);

static inline struct allocation *allocation_keep(struct allocation *allocation) {
    allocation->references++;
    return allocation;
}
void allocation_release(struct allocation *allocation); // takes NULL

static inline bool allocation_is_host_visible(const struct allocation *allocation) {
    return allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED ||
           allocation->kind == MEMORY_MANAGED;
}

static inline bool allocation_is_stream_ordered(const struct allocation *allocation) {
    return allocation->kind == MEMORY_POOL || allocation->kind == MEMORY_GRAPH;
}
