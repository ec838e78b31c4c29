// Memory in three layers. A backing is the storage. A mapping shows a backing at some addresses of a process, and
// there may be several. An allocation is what the program was given: the outermost owns a mapping, and the blocks
// that a pool cuts from it nest inside. A reused address is a new allocation.
#pragma once

#include "base/range_map.h"
#include "base/table.h"
#include "memory/operation.h"

enum { MEMORY_TEXTURE = MEMORY_KIND_LIMIT, MEMORY_SURFACE, MEMORY_UNSEEN };

// A byte's position in a backing is its offset plus this, since a region may start before the backing does.
// Where the bytes have numbers of their own, in arrays and in unseen memory, those are the positions.
#define BACKING_ORIGIN (UINT64_C(1) << 62)

struct backing {
    unsigned references;              // of one that several allocations share
    bool is_exported, is_joined;      // another process may use it; one that is traced does
    struct pending_accesses *pending; // the history's; NULL if it has none here
    struct range_map *flags;          // likewise
};

struct mapping {
    struct byte_range range; // of addresses
    uint64_t origin;         // the position of its first byte
    struct allocation *allocation;
    struct mapping *next; // another mapping of that allocation, such as the device's address for host memory
};

// What every access reads comes first, in two cache lines.
struct allocation {
    // Its range is empty for what has no address: arrays, textures, variables that were never looked up.
    // A block has only the range, and may lie across several outermost allocations.
    struct mapping mapping;
    struct backing *backing; // NULL for a block
    unsigned references;
    uint8_t kind;    // enum memory_kind, or one of those above
    bool subdivided; // some kernel was handed a pointer into its middle, so it may hold several buffers
    bool used_early; // a use before its birth has been met
    bool views_array : 1;
    bool has_blocks : 1;        // or has had
    bool belongs_to_graphs : 1; // a block that a capture was given, or a segment that is kept for such
    bool freed_in_capture : 1;
    struct operation *birth; // of stream-ordered memory
    struct operation *death; // NULL while it lives
    uint64_t serial, size;
    struct backing own_backing;  // unless it is virtual memory, whose backing may outlive it
    struct allocation *exported; // of imported memory: the other process's allocation, whose backing it has
    uint64_t context;
    struct region viewed;    // behind a texture or surface; if it is empty, it starts at the address or array
    uint64_t backing_handle; // of virtual memory
    struct call call;
    char *name;                // of a variable
    struct range_map blocks;   // that nest directly in this block
    struct block_value *value; // NULL until the block may have been written
    struct allocation_key {
        uint64_t kind, handle;
    } key; // if it is found by a handle or a name
    UT_hash_handle hh;
    struct allocation *prev, *next; // among the living, or the remembered dead
};

// `shared` is the backing of another mapping of the same virtual memory, or NULL.
struct allocation *allocation_create(unsigned kind, struct backing *shared);
// Makes an allocation that has had no access show the same bytes as another process's.
void allocation_join(struct allocation *import, struct allocation *exported);
// For the backing of virtual memory. NULL gives a new one.
struct backing *backing_keep(struct backing *backing);
void backing_release(struct backing *backing);
void allocation_free(struct allocation *allocation);

static inline struct allocation *allocation_keep(struct allocation *allocation) {
    if (allocation)
        allocation->references++;
    return allocation;
}

// Both take NULL.
static inline void allocation_release(struct allocation *allocation) {
    if (allocation && --allocation->references == 0)
        allocation_free(allocation);
}

static inline uint64_t allocation_address(const struct allocation *allocation) {
    return allocation->mapping.range.start;
}

// From an address to a position in the outermost allocation's backing, and back.
static inline uint64_t allocation_position_of(const struct allocation *allocation, uint64_t address) {
    return address - allocation_address(allocation) + allocation->mapping.origin;
}

static inline uint64_t allocation_address_of(const struct allocation *allocation, uint64_t position) {
    return position - allocation->mapping.origin + allocation_address(allocation);
}

static inline bool allocation_is_host_visible(const struct allocation *allocation) {
    return allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED ||
           allocation->kind == MEMORY_MANAGED;
}

static inline bool allocation_is_shared(const struct allocation *allocation) {
    return allocation->kind == MEMORY_IMPORTED || allocation->backing->is_exported;
}

static inline bool allocation_is_stream_ordered(const struct allocation *allocation) {
    return allocation->kind == MEMORY_POOL || allocation->kind == MEMORY_GRAPH;
}
