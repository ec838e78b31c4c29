// From addresses to the allocations and positions behind them.
#include "memory/space_state.h"

const struct mapping *space_first_mapping(const struct address_space *space, uint64_t start, uint64_t end) {
    return (const struct mapping *)range_map_first(&space->mappings, start, end);
}

struct allocation *space_at(struct address_space *space, uint64_t address) {
    const struct mapping *mapping = mapping_at(space, address);
    return mapping ? mapping->allocation : NULL;
}

struct allocation *space_dead_at(const struct address_space *space, uint64_t address) {
    return (struct allocation *)range_map_at(&space->dead, address);
}

struct allocation *space_block_at(const struct address_space *space, uint64_t address) {
    return space->blocks.leaves.count ? block_holding(space, (struct byte_range){address, address + 1}) : NULL;
}

struct allocation *space_block_under(const struct address_space *space, struct byte_range range) {
    struct allocation *holder = block_holding(space, range);
    return holder ? holder : (struct allocation *)range_map_first(&space->blocks, range.start, range.end);
}

bool space_note_pointer(struct address_space *space, uint64_t word) {
    const struct mapping *mapping = mapping_at(space, word);
    if (!mapping)
        return false;
    struct allocation *block = block_holding(space, (struct byte_range){word, word + 1});
    if (word != mapping->range.start)
        mapping->allocation->subdivided = true;
    if (block && word != allocation_address(block))
        block->subdivided = true;
    return true;
}

static void translate(const struct address_space *space, const struct mapping *mapping, struct access *access) {
    if (space->blocks.leaves.count && mapping == &mapping->allocation->mapping)
        access->block = block_holding(space, (struct byte_range){access->region.start, region_end(&access->region)});
    access->region.start += mapping->origin - mapping->range.start;
    access->allocation = mapping->allocation;
}

// A region that reaches absurdly far beyond its mapping has no positions.
static void add_through(const struct address_space *space, const struct mapping *mapping, struct access access,
                        access_list *accesses) {
    translate(space, mapping, &access);
    if (access.region.start < region_end(&access.region))
        ARRAY_PUSH(*accesses, access);
}

// A guess concerns one allocation. One that overruns it is only good for where it starts.
static void resolve_guess(struct address_space *space, struct access access, access_list *accesses) {
    uint64_t start = access.region.start, end = region_end(&access.region), middle = start + (end - start) / 2;
    const struct mapping *holder = mapping_at(space, start);
    if (!access.open && (!holder || end > holder->range.end)) {
        const struct mapping *mostly = mapping_at(space, middle);
        if (mostly && mostly->allocation->size >= end - middle && mostly->range.start - start < (end - start) / 4) {
            holder = mostly;
        } else if (!holder || middle >= holder->range.end) {
            access.open = true;
            access.region = region_of_range(start, 1);
        }
    }
    const struct allocation *dead = holder ? NULL : space_dead_at(space, start);
    // Libraries reuse the addresses of ordinary memory without a call that we see.
    if (holder || (dead && dead->kind != MEMORY_DEVICE))
        add_through(space, holder ? holder : &dead->mapping, access, accesses);
}

static void add_overlapping(const struct address_space *space, const struct range_map *mappings,
                            const struct access *access, access_list *accesses) {
    RANGE_EACH (range, mappings, access->region.start, region_end(&access->region)) {
        struct region whole = region_of_range(range->start, range->end - range->start);
        if (region_overlap(&whole, &access->region, NULL) != OVERLAP_NONE)
            add_through(space, (const struct mapping *)range, *access, accesses);
    }
}

__attribute__((noinline)) static void resolve_overrun(struct address_space *space, access_list *accesses) {
    struct access access = accesses->items[--accesses->count];
    size_t before = accesses->count;
    if (!access.region.width)
        return;
    if (access.certainty != CERTAINTY_EXACT) {
        resolve_guess(space, access, accesses);
        return;
    }
    add_overlapping(space, &space->mappings, &access, accesses);
    if (!mapping_at(space, access.region.start))
        add_overlapping(space, &space->dead, &access, accesses);
    if (accesses->count == before)
        add_through(space, &space->unseen->mapping, access, accesses);
}

void space_resolve_last(struct address_space *space, access_list *accesses) {
    struct access *access = &accesses->items[accesses->count - 1];
    const struct mapping *holder = mapping_at(space, access->region.start);
    if (holder && access->region.width && region_end(&access->region) <= holder->range.end)
        translate(space, holder, access);
    else
        resolve_overrun(space, accesses);
}

void space_resolve_last_bound(struct address_space *space, access_list *accesses) {
    size_t first = accesses->count - 1, kept = first;
    accesses->items[first].certainty = CERTAINTY_EXACT;
    space_resolve_last(space, accesses);
    for (size_t i = first; i < accesses->count; i++) {
        struct access *part = &accesses->items[i];
        part->certainty = CERTAINTY_GUESS;
        if (part->allocation->kind != MEMORY_UNSEEN)
            accesses->items[kept++] = *part;
    }
    accesses->count = kept;
}
