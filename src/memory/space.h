// One process's address space: which mapping, allocation and block each address belongs to.
// Invariant: no two of its live mappings and remembered dead allocations share an address; blocks that nest in one
// parent are apart, and lie within it; each living allocation with an address is mapped there.
#pragma once

#include "memory/access.h"

struct address_space;

struct address_space *space_create(void);
// The history holds nothing of it by now.
void space_free(struct address_space *space);
bool space_is_consistent(const struct address_space *space);

// Nothing is mapped there. Arrays, textures and surfaces have their handle for an address.
// Virtual memory shares its backing with the other live mappings of `backing_handle`.
struct allocation *space_add(struct address_space *space, unsigned kind, uint64_t address, uint64_t size,
                             uint64_t backing_handle, const struct call *call);
// A pinned handle keeps its backing while nothing maps it. If it has none yet, it gets `given`, or else a new one.
struct backing *space_pin_handle(struct address_space *space, uint64_t handle, struct backing *given);
void space_unpin_handle(struct address_space *space, uint64_t handle);
// Maps the allocation a second time, where nothing is mapped.
void space_add_alias(struct address_space *space, struct allocation *allocation, uint64_t address);
void space_remove_alias(struct address_space *space, const struct mapping *alias);
// Takes it out of the living, with its aliases and blocks. Stale pointers to it are recognised for a while.
void space_bury(struct address_space *space, struct allocation *allocation, struct operation *death);

// It nests in the innermost block that is larger and holds it, and ends the others that it overlaps.
// Returns NULL if nothing is mapped there.
struct allocation *space_add_block(struct address_space *space, uint64_t address, uint64_t size,
                                   const struct call *call);
// Of the innermost that starts there. It does nothing if the block would leave its parent, or overlap another.
void space_resize_block(struct address_space *space, uint64_t address, uint64_t size);
// Ends it, and those in it. Its accesses stay pending in the backing.
void space_end_block(struct address_space *space, const struct allocation *block, struct operation *death);

// These give NULL if there is none. Allocations are outermost ones.
const struct mapping *space_first_mapping(const struct address_space *space, uint64_t start, uint64_t end);
struct allocation *space_at(struct address_space *space, uint64_t address);
struct allocation *space_dead_at(const struct address_space *space, uint64_t address);
struct allocation *space_block_at(const struct address_space *space, uint64_t address); // the innermost
// The innermost block that holds the range, or else the lowest that has a byte in it.
struct allocation *space_block_under(const struct address_space *space, struct byte_range range);
struct allocation *space_by_handle(const struct address_space *space, unsigned kind, uint64_t handle);
// The first of a list, through `next`.
struct allocation *space_living(const struct address_space *space);
// It grows whenever an address or a handle may have come to mean something else.
uint64_t space_version(const struct address_space *space);
bool space_has_textures(const struct address_space *space);

// Stands for pageable memory, and for any other that was never seen allocated.
struct allocation *space_unseen(const struct address_space *space);
// These two make one on first use.
struct allocation *space_array(struct address_space *space, uint64_t handle);
enum { EVERY_MODULE_COPY = 1 << 16 }; // they share a managed variable
struct allocation *space_variable(struct address_space *space, uint32_t image, uint32_t module_copy, const char *name);
// It keeps its backing, so what kernels did before the host looked it up still counts. Nothing is mapped there.
void space_place_variable(struct address_space *space, struct allocation *variable, uint64_t address, uint64_t size);

// Notes that a kernel was handed this word. Returns whether it points into live memory.
bool space_note_pointer(struct address_space *space, uint64_t word);
// The list's last access has a normalised region of addresses. Replaces it by one for each allocation that it concerns.
void space_resolve_last(struct address_space *space, access_list *accesses);
// The same for a bound that is known to lie in the program's memory: it becomes a guess in every allocation under it.
void space_resolve_last_bound(struct address_space *space, access_list *accesses);
