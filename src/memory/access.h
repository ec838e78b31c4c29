// The bytes that an operation touches, and how well they are known.
#pragma once

#include "memory/allocation.h"

// A write this small may be setting a flag. It is the most that one thread stores at once.
enum { FLAG_SIZE_MAX = 16 };

enum evidence { EVIDENCE_API, EVIDENCE_PTX, EVIDENCE_MEASURED, EVIDENCE_ARGUMENT, EVIDENCE_SASS, EVIDENCE_LIBRARY };

enum certainty {
    CERTAINTY_REMOTE, // of conflicts: a pointer to an allocation's start may reach any of it
    CERTAINTY_GUESS,
    CERTAINTY_EXACT,
};

struct access {
    struct region region;          // of addresses until it is resolved; then of positions in the backing
    struct allocation *allocation; // the outermost
    struct allocation *block;      // the innermost that holds the whole region, or NULL
    const char *file;              // of the access inside a kernel, or NULL
    uint32_t line;
    int16_t argument;  // -1 if it is not through one
    uint8_t mode;      // enum access_mode
    uint8_t evidence;  // enum evidence
    uint8_t certainty; // enum certainty
    uint8_t released;  // enum grade: how sure it is that the access is over when the call returns
    bool open : 1;     // the region is only the first byte of who knows how many
    bool direction_unknown : 1;
    bool signals : 1, polls : 1;
    bool before_dependency_wait : 1;
    bool out_of_order : 1; // it does not follow its stream's earlier work
    bool provisional : 1;  // it stands in until the kernel has been emulated
    bool described : 1;    // it goes through a tensor map, a texture or a surface
    bool workspace : 1;    // the operand is scratch memory that a library was handed
    uint8_t scope : 2;     // enum atomic_scope
    bool loaded : 1;       // it goes through a pointer in memory, which a graph does not hold
    uint32_t operand;      // the name of the library call's operand that it is to, or 0
};

typedef ARRAY(struct access) access_list;

// An access, and who makes it.
struct operation_access {
    struct operation *operation;
    struct access access; // zeroed for an allocation or a free
};

// Appends an exact access with no allocation yet. Its region is normalised, and so empty if the given one is damaged.
static inline struct access *access_add(access_list *accesses, const struct region *region, enum access_mode mode,
                                        enum evidence evidence) {
    ARRAY_RESERVE(*accesses, accesses->count + 1);
    struct access *access = &accesses->items[accesses->count++];
    access->region = *region;
    memset(&access->allocation, 0, sizeof *access - offsetof(struct access, allocation));
    access->argument = -1;
    access->mode = mode;
    access->evidence = evidence;
    access->certainty = CERTAINTY_EXACT;
    if (!region_is_plain(region))
        region_normalise(&access->region);
    return access;
}

// The allocation that the program would say it is to.
static inline struct allocation *access_owner(const struct access *access) {
    return access->block ? access->block : access->allocation;
}

static inline bool access_reaches_whole_owner(const struct access *access) {
    const struct allocation *owner = access_owner(access);
    return access->open && !owner->subdivided &&
           access->region.start == allocation_position_of(access->allocation, allocation_address(owner));
}

// The positions that it may reach.
static inline struct byte_range access_extent(const struct access *access) {
    uint64_t start = access->region.start, end = region_end(&access->region);
    if (access_reaches_whole_owner(access) &&
        (!access_owner(access)->size || __builtin_add_overflow(start, access_owner(access)->size, &end)))
        end = UINT64_MAX;
    return (struct byte_range){start, end};
}

static inline bool operation_access_is_superseded(const struct operation_access *made) {
    return made->access.provisional && made->operation->emulated;
}

static inline void operation_access_keep(const struct operation_access *made) {
    operation_keep(made->operation);
    allocation_keep(made->access.allocation);
    allocation_keep(made->access.block);
}

static inline void operation_access_release(const struct operation_access *made) {
    operation_release(made->operation);
    allocation_release(made->access.allocation);
    allocation_release(made->access.block);
}
