// What lives where.
#include <utlist.h>

#include "memory/space_state.h"

enum { REMEMBERED_MAX = 8192 };

// The driver keeps a handle's value while its memory is mapped, even once the program has released it.
struct shared_backing {
    uint64_t handle;
    struct backing *backing;
    size_t mappings; // a pin counts as one
    bool is_pinned;
    UT_hash_handle hh;
};

static struct allocation *create(struct address_space *space, unsigned kind, struct allocation_key key,
                                 struct backing *backing) {
    struct allocation *allocation = allocation_create(kind, backing);
    allocation->key = key;
    if (key.kind)
        TABLE_ADD(space->by_key, key, allocation);
    DL_APPEND(space->living, allocation);
    return allocation;
}

struct address_space *space_create(void) {
    struct address_space *space = NEW(struct address_space);
    space->unseen = create(space, MEMORY_UNSEEN, (struct allocation_key){0}, NULL);
    return space;
}

static bool has_address(const struct allocation *allocation) {
    return allocation->mapping.range.end > allocation->mapping.range.start;
}

static void forget(struct address_space *space, struct allocation *dead) {
    range_map_remove(&space->dead, &dead->mapping.range);
    DL_DELETE(space->remembered, dead);
    space->remembered_count--;
    allocation_release(dead);
}

static void map(struct address_space *space, struct mapping *mapping) {
    RANGE_EACH (dead, &space->dead, mapping->range.start, mapping->range.end)
        forget(space, (struct allocation *)dead);
    range_map_insert(&space->mappings, &mapping->range);
}

static void unmap(struct address_space *space, const struct mapping *mapping) {
    space->latest_found = NULL;
    range_map_remove(&space->mappings, &mapping->range);
}

static void place(struct address_space *space, struct allocation *allocation, uint64_t address, uint64_t size) {
    allocation->size = size;
    if (address + size <= address || size >= BACKING_ORIGIN)
        return;
    allocation->mapping.range = (struct byte_range){address, address + size};
    map(space, &allocation->mapping);
}

static bool is_texture(unsigned kind) {
    return kind == MEMORY_TEXTURE || kind == MEMORY_SURFACE;
}

static struct shared_backing *share(struct address_space *space, uint64_t handle) {
    struct shared_backing *shared = TABLE_FIND(space->by_handle, handle);
    if (!shared) {
        shared = NEW(struct shared_backing);
        shared->handle = handle;
        TABLE_ADD(space->by_handle, handle, shared);
    }
    shared->mappings++;
    return shared;
}

static void stop_sharing(struct address_space *space, uint64_t handle) {
    struct shared_backing *shared = TABLE_FIND(space->by_handle, handle);
    if (--shared->mappings == 0) {
        HASH_DEL(space->by_handle, shared);
        free(shared);
    }
}

struct backing *space_pin_handle(struct address_space *space, uint64_t handle, struct backing *given) {
    struct shared_backing *shared = share(space, handle);
    if (shared->is_pinned) {
        shared->mappings--;
    } else {
        shared->backing = backing_keep(shared->backing ? shared->backing : given);
        shared->is_pinned = true;
    }
    return shared->backing;
}

void space_unpin_handle(struct address_space *space, uint64_t handle) {
    struct shared_backing *shared = TABLE_FIND(space->by_handle, handle);
    if (!shared || !shared->is_pinned)
        return;
    shared->is_pinned = false;
    backing_release(shared->backing);
    stop_sharing(space, handle);
}

struct allocation *space_add(struct address_space *space, unsigned kind, uint64_t address, uint64_t size,
                             uint64_t backing_handle, const struct call *call) {
    space->version++;
    bool by_handle = kind == MEMORY_ARRAY || is_texture(kind);
    struct shared_backing *shared = kind == MEMORY_VIRTUAL && backing_handle ? share(space, backing_handle) : NULL;
    struct allocation *allocation =
        create(space, kind, (struct allocation_key){by_handle ? kind : 0, address}, shared ? shared->backing : NULL);
    if (shared) {
        shared->backing = allocation->backing;
        allocation->backing_handle = backing_handle;
    }
    allocation->call = *call;
    allocation->context = call->context;
    space->textures += is_texture(kind);
    if (!by_handle)
        place(space, allocation, address, size);
    return allocation;
}

void space_add_alias(struct address_space *space, struct allocation *allocation, uint64_t address) {
    space->version++;
    if (!has_address(allocation) || address + allocation->size < address)
        return;
    struct mapping *alias = alloc_copy(&allocation->mapping, sizeof *alias);
    alias->range = (struct byte_range){address, address + allocation->size};
    allocation->mapping.next = alias;
    map(space, alias);
}

void space_remove_alias(struct address_space *space, const struct mapping *alias) {
    space->version++;
    struct mapping *before = &alias->allocation->mapping;
    while (before->next != alias)
        before = before->next;
    struct mapping *removed = before->next;
    before->next = removed->next;
    unmap(space, removed);
    free(removed);
}

// `death` may be NULL.
static void end_blocks(struct range_map *blocks, struct byte_range range, struct operation *death) {
    RANGE_EACH (found, blocks, range.start, range.end) {
        struct allocation *block = (struct allocation *)found;
        end_blocks(&block->blocks, *found, death);
        range_map_remove(blocks, found);
        block->death = death ? operation_keep(death) : NULL;
        allocation_release(block);
    }
}

static void leave_addresses(struct address_space *space, struct allocation *allocation, struct operation *death) {
    while (allocation->mapping.next)
        space_remove_alias(space, allocation->mapping.next);
    if (has_address(allocation))
        unmap(space, &allocation->mapping);
    end_blocks(&space->blocks, allocation->mapping.range, death);
}

void space_bury(struct address_space *space, struct allocation *allocation, struct operation *death) {
    space->version++;
    allocation->death = operation_keep(death);
    space->textures -= is_texture(allocation->kind);
    DL_DELETE(space->living, allocation);
    if (allocation->key.kind)
        HASH_DEL(space->by_key, allocation);
    if (allocation->backing_handle)
        stop_sharing(space, allocation->backing_handle);
    leave_addresses(space, allocation, death);
    // Host addresses come back through malloc and mmap, which nothing reports.
    bool only_cuda_reuses = allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_VIRTUAL ||
                            allocation_is_stream_ordered(allocation) ||
                            (allocation->exported && call_process(&death->call) != call_process(&allocation->call));
    if (!has_address(allocation) || !only_cuda_reuses) {
        allocation_release(allocation);
        return;
    }
    range_map_insert(&space->dead, &allocation->mapping.range);
    DL_APPEND(space->remembered, allocation);
    if (++space->remembered_count > REMEMBERED_MAX)
        forget(space, space->remembered);
}

// The blocks among which one with just this range belongs.
static struct range_map *siblings_of(struct address_space *space, struct byte_range range) {
    struct range_map *blocks = &space->blocks;
    for (struct byte_range *outer; (outer = range_map_at(blocks, range.start)) && outer->end >= range.end &&
                                   outer->end - outer->start > range.end - range.start;)
        blocks = &((struct allocation *)outer)->blocks;
    return blocks;
}

struct allocation *space_add_block(struct address_space *space, uint64_t address, uint64_t size,
                                   const struct call *call) {
    space->version++;
    struct byte_range range = {address, address + size};
    const struct mapping *segment = mapping_at(space, address);
    if (range.end <= range.start || !segment)
        return NULL;
    segment->allocation->has_blocks = true;
    struct range_map *siblings = siblings_of(space, range);
    struct operation *death = operation_create(OPERATION_FREE, &(struct call){.began = call->began});
    end_blocks(siblings, range, death);
    operation_release(death);
    struct allocation *block = allocation_create(MEMORY_BLOCK, NULL);
    block->mapping.range = range;
    block->size = size;
    block->call = *call;
    range_map_insert(siblings, &block->mapping.range);
    return block;
}

void space_resize_block(struct address_space *space, uint64_t address, uint64_t size) {
    struct allocation *block = block_holding(space, (struct byte_range){address, address + 1});
    struct byte_range range = {address, address + size};
    if (!block || allocation_address(block) != address || range.end <= range.start)
        return;
    struct range_map *siblings = siblings_of(space, block->mapping.range);
    uint64_t end = block->mapping.range.end;
    if (range.end > end && (siblings_of(space, range) != siblings || range_map_first(siblings, end, range.end)))
        return;
    space->version++;
    end_blocks(&block->blocks, (struct byte_range){range.end, UINT64_MAX}, NULL);
    range_map_remove(siblings, &block->mapping.range);
    block->mapping.range = range;
    block->size = size;
    range_map_insert(siblings, &block->mapping.range);
}

void space_end_block(struct address_space *space, const struct allocation *block, struct operation *death) {
    space->version++;
    end_blocks(siblings_of(space, block->mapping.range), block->mapping.range, death);
}

struct allocation *space_by_handle(const struct address_space *space, unsigned kind, uint64_t handle) {
    struct allocation_key key = {kind, handle};
    return TABLE_FIND(space->by_key, key);
}

struct allocation *space_living(const struct address_space *space) {
    return space->living;
}

uint64_t space_version(const struct address_space *space) {
    return space->version;
}

bool space_has_textures(const struct address_space *space) {
    return space->textures;
}

struct allocation *space_unseen(const struct address_space *space) {
    return space->unseen;
}

struct allocation *space_array(struct address_space *space, uint64_t handle) {
    struct allocation *array = space_by_handle(space, MEMORY_ARRAY, handle);
    return array ? array : space_add(space, MEMORY_ARRAY, handle, 0, 0, &(struct call){0});
}

struct allocation *space_variable(struct address_space *space, uint32_t image, uint32_t module_copy, const char *name) {
    uint64_t named = hash_string(image, name), handle = hash_word(named, module_copy);
    struct allocation *variable = space_by_handle(space, MEMORY_VARIABLE, hash_word(named, EVERY_MODULE_COPY));
    if (!variable)
        variable = space_by_handle(space, MEMORY_VARIABLE, handle);
    if (!variable) {
        variable = create(space, MEMORY_VARIABLE, (struct allocation_key){MEMORY_VARIABLE, handle}, NULL);
        variable->name = alloc_string(name);
    }
    return variable;
}

void space_place_variable(struct address_space *space, struct allocation *variable, uint64_t address, uint64_t size) {
    space->version++;
    leave_addresses(space, variable, NULL);
    variable->mapping.range = (struct byte_range){0};
    place(space, variable, address, size);
}

void space_free(struct address_space *space) {
    struct allocation *allocation, *next;
    end_blocks(&space->blocks, (struct byte_range){0, UINT64_MAX}, NULL);
    HASH_CLEAR(hh, space->by_key);
    DL_FOREACH_SAFE (space->living, allocation, next) {
        while (allocation->mapping.next)
            space_remove_alias(space, allocation->mapping.next);
    }
    DL_FOREACH_SAFE (space->living, allocation, next)
        allocation_release(allocation);
    DL_FOREACH_SAFE (space->remembered, allocation, next)
        allocation_release(allocation);
    HASH_EACH (shared, space->by_handle)
        space_unpin_handle(space, shared->handle);
    TABLE_FREE(space->by_handle, free);
    range_map_free(&space->mappings);
    range_map_free(&space->dead);
    range_map_free(&space->blocks);
    free(space);
}

static bool blocks_lie_within(const struct range_map *blocks, struct byte_range parent) {
    bool good = range_map_is_consistent(blocks);
    RANGE_EACH (block, blocks, 0, UINT64_MAX)
        good = good && block->start >= parent.start && block->end <= parent.end &&
               !((struct allocation *)block)->death && blocks_lie_within(&((struct allocation *)block)->blocks, *block);
    return good;
}

bool space_is_consistent(const struct address_space *space) {
    bool good = range_map_is_consistent(&space->mappings) && range_map_is_consistent(&space->dead) &&
                blocks_lie_within(&space->blocks, (struct byte_range){0, UINT64_MAX});
    size_t mappings = 0, dead = 0;
    const struct allocation *allocation;
    DL_FOREACH (space->living, allocation) {
        good &= !allocation->death;
        for (const struct mapping *own = &allocation->mapping; own && has_address(allocation); own = own->next) {
            good &= range_map_at(&space->mappings, own->range.start) == &own->range && own->allocation == allocation;
            mappings++;
        }
    }
    RANGE_EACH (mapped, &space->mappings, 0, UINT64_MAX)
        mappings--;
    RANGE_EACH (range, &space->dead, 0, UINT64_MAX) {
        good &= ((struct allocation *)range)->death && !range_map_first(&space->mappings, range->start, range->end);
        dead++;
    }
    return good && !mappings && dead == space->remembered_count;
}
