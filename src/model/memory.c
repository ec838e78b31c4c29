#include "model/memory.h"

#include <utlist.h>

enum { REMEMBERED_MAX = 8192 };

void memory_init(struct memory *memory) {
    *memory = (struct memory){.unseen = {.references = 1, .kind = MEMORY_UNSEEN}};
}

static void free_users(struct allocation *allocation) {
    for (size_t mode = 0; mode < COUNT_OF(allocation->users); mode++)
        clock_free(&allocation->users[mode]);
}

void allocation_release(struct allocation *allocation) {
    if (!allocation || --allocation->references)
        return;
    operation_release(allocation->birth);
    operation_release(allocation->death);
    free_users(allocation);
    free(allocation->name);
    free(allocation);
}

static bool has_address(const struct allocation *allocation) {
    return allocation->range.end > allocation->range.start;
}

static void forget(struct memory *memory, struct allocation *dead) {
    intervals_remove(&memory->dead, &dead->range);
    DL_DELETE(memory->remembered, dead);
    memory->remembered_count--;
    allocation_release(dead);
}

static void place(struct memory *memory, struct allocation *allocation, uint64_t address, uint64_t size) {
    allocation->size = size;
    if (size == 0 || address + size < address)
        return;
    allocation->range = (struct interval){.start = address, .end = address + size, .tag = (uintptr_t)allocation};
    memory->found.count = 0;
    intervals_overlapping(memory->dead, address, address + size, &memory->found);
    ARRAY_EACH (dead, memory->found)
        forget(memory, (struct allocation *)*dead);
    intervals_insert(&memory->live, &allocation->range);
}

static struct allocation *create(struct memory *memory, unsigned kind, struct allocation_key key) {
    struct allocation *allocation = NEW(struct allocation);
    allocation->references = 1;
    allocation->kind = kind;
    allocation->key = key;
    if (key.kind)
        TABLE_ADD(memory->by_key, key, allocation);
    DL_APPEND(memory->living, allocation);
    return allocation;
}

static bool is_texture(unsigned kind) {
    return kind == MEMORY_TEXTURE || kind == MEMORY_SURFACE;
}

struct allocation *memory_add(struct memory *memory, unsigned kind, uint64_t address, uint64_t size,
                              const struct call *call) {
    bool by_handle = kind == MEMORY_ARRAY || is_texture(kind);
    struct allocation *allocation = create(memory, kind, (struct allocation_key){by_handle ? kind : 0, address});
    allocation->call = *call;
    allocation->context = call->context;
    memory->textures += is_texture(kind);
    if (!by_handle) {
        allocation->origin = address;
        place(memory, allocation, address, size);
    }
    return allocation;
}

void memory_bury(struct memory *memory, struct allocation *allocation, struct operation *death) {
    memory->latest_found = NULL;
    allocation->death = operation_keep(death);
    memory->textures -= is_texture(allocation->kind);
    DL_DELETE(memory->living, allocation);
    if (allocation->key.kind)
        HASH_DEL(memory->by_key, allocation);
    if (has_address(allocation))
        intervals_remove(&memory->live, &allocation->range);
    // Host addresses come back through malloc and mmap, which nothing reports.
    bool only_cuda_reuses = allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_VIRTUAL ||
                            allocation_is_stream_ordered(allocation);
    if (!has_address(allocation) || !only_cuda_reuses) {
        allocation_release(allocation);
        return;
    }
    intervals_insert(&memory->dead, &allocation->range);
    DL_APPEND(memory->remembered, allocation);
    if (++memory->remembered_count > REMEMBERED_MAX)
        forget(memory, memory->remembered);
}

struct allocation *memory_by_handle(struct memory *memory, unsigned kind, uint64_t handle) {
    struct allocation_key key = {kind, handle};
    return TABLE_FIND(memory->by_key, key);
}

struct allocation *memory_array(struct memory *memory, uint64_t handle) {
    struct allocation *array = memory_by_handle(memory, MEMORY_ARRAY, handle);
    return array ? array : memory_add(memory, MEMORY_ARRAY, handle, 0, &(struct call){0});
}

struct allocation *memory_variable(struct memory *memory, uint32_t image, uint32_t device, const char *name) {
    uint64_t handle = hash_string(hash_word(image, device), name);
    struct allocation *variable = memory_by_handle(memory, MEMORY_VARIABLE, handle);
    if (!variable) {
        variable = create(memory, MEMORY_VARIABLE, (struct allocation_key){MEMORY_VARIABLE, handle});
        variable->name = alloc_string(name);
    }
    return variable;
}

// Its origin stays 0, so what kernels did before the host looked it up still counts.
void memory_place_variable(struct memory *memory, struct allocation *variable, uint64_t address, uint64_t size) {
    if (has_address(variable))
        intervals_remove(&memory->live, &variable->range);
    variable->range = (struct interval){0};
    place(memory, variable, address, size);
}

static void add_in(struct allocation *allocation, struct access access, access_list *accesses) {
    struct region *region = &access.region;
    // A variable's origin is below its address, so nothing may start before it.
    if (region->start < allocation->range.start && allocation->origin != allocation->range.start)
        return;
    region->start += allocation->origin - allocation->range.start;
    access.allocation = allocation;
    ARRAY_PUSH(*accesses, access);
}

// A guess concerns one allocation. One that overruns it is only good for where it starts.
static void resolve_guess(struct memory *memory, struct access access, access_list *accesses) {
    uint64_t start = access.region.start, end = region_end(&access.region), middle = start + (end - start) / 2;
    struct allocation *holder = memory_at(memory, start);
    if (!access.open && (!holder || end > holder->range.end)) {
        struct allocation *mostly = memory_at(memory, middle);
        if (mostly && (mostly->size >= end - middle) && mostly->range.start - start < (end - start) / 4) {
            holder = mostly;
        } else if (!holder || middle >= holder->range.end) {
            access.open = true;
            access.region = region_of_range(start, 1);
        }
    }
    if (!holder && (holder = memory_dead_at(memory, start)) && holder->kind == MEMORY_DEVICE)
        return; // libraries reuse such addresses without a call that we see
    if (holder)
        add_in(holder, access, accesses);
}

static void add_overlapping(struct memory *memory, struct interval *set, struct access access, access_list *accesses) {
    memory->found.count = 0;
    intervals_overlapping(set, access.region.start, region_end(&access.region), &memory->found);
    ARRAY_EACH (range, memory->found) {
        struct region whole = region_of_range((*range)->start, (*range)->end - (*range)->start);
        if (region_overlap(&whole, &access.region, NULL) != OVERLAP_NONE)
            add_in((struct allocation *)*range, access, accesses);
    }
}

void memory_resolve(struct memory *memory, struct access access, access_list *accesses) {
    if (!region_normalise(&access.region) || !access.region.width)
        return;
    struct allocation *holder = memory_at(memory, access.region.start);
    if (holder && holder->kind == MEMORY_ALIAS) {
        access.region.start += holder->backing - holder->range.start;
        if (!region_normalise(&access.region))
            return;
        holder = memory_at(memory, access.region.start);
    }
    size_t before = accesses->count;
    if (holder && region_end(&access.region) <= holder->range.end) {
        add_in(holder, access, accesses);
    } else if (access.certainty != CERTAINTY_EXACT) {
        resolve_guess(memory, access, accesses);
    } else {
        add_overlapping(memory, memory->live, access, accesses);
        if (!holder)
            add_overlapping(memory, memory->dead, access, accesses);
        if (accesses->count == before)
            add_in(&memory->unseen, access, accesses);
    }
}

void memory_free(struct memory *memory) {
    struct allocation *allocation, *next;
    HASH_CLEAR(hh, memory->by_key);
    DL_FOREACH_SAFE (memory->living, allocation, next)
        allocation_release(allocation);
    DL_FOREACH_SAFE (memory->remembered, allocation, next)
        allocation_release(allocation);
    free_users(&memory->unseen);
    ARRAY_FREE(memory->found);
}
