#include "memory/allocation.h"

#include "base/pool.h"
#include "memory/block_value.h"

enum { CACHE_LINE_PAIR = 128 };

static struct pool allocations;

struct allocation *allocation_create(unsigned kind, struct backing *shared) {
    static uint64_t serials;
    size_t size = (sizeof(struct allocation) + CACHE_LINE_PAIR - 1) / CACHE_LINE_PAIR * CACHE_LINE_PAIR;
    struct allocation *allocation = memset(pool_take(&allocations, size), 0, size);
    allocation->references = 1;
    allocation->kind = (uint8_t)kind;
    allocation->serial = ++serials;
    allocation->mapping.allocation = allocation;
    allocation->mapping.origin = kind == MEMORY_ARRAY || kind >= MEMORY_TEXTURE ? 0 : BACKING_ORIGIN;
    if (kind == MEMORY_VIRTUAL)
        allocation->backing = backing_keep(shared);
    else if (kind != MEMORY_BLOCK)
        allocation->backing = &allocation->own_backing;
    return allocation;
}

void allocation_join(struct allocation *import, struct allocation *exported) {
    import->exported = allocation_keep(exported);
    import->backing = exported->backing;
    import->backing->is_joined = true;
    import->birth = exported->birth ? operation_keep(exported->birth) : NULL;
}

struct backing *backing_keep(struct backing *backing) {
    backing = backing ? backing : NEW(struct backing);
    backing->references++;
    return backing;
}

void backing_release(struct backing *backing) {
    if (--backing->references == 0)
        free(backing);
}

void allocation_free(struct allocation *allocation) {
    if (allocation->kind == MEMORY_VIRTUAL)
        backing_release(allocation->backing);
    allocation_release(allocation->exported);
    operation_release(allocation->birth);
    operation_release(allocation->death);
    if (allocation->value) {
        operation_release(allocation->value->writer);
        operation_release(allocation->value->overwrite.operation);
        free(allocation->value);
    }
    range_map_free(&allocation->blocks);
    free(allocation->name);
    pool_give(&allocations, allocation);
}
