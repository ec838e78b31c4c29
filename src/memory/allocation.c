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
    if (kind == MEMORY_VIRTUAL) {
        allocation->backing = shared ? shared : NEW(struct backing);
        allocation->backing->references++;
    } else if (kind != MEMORY_BLOCK) {
        allocation->backing = &allocation->own_backing;
    }
    return allocation;
}

void allocation_free(struct allocation *allocation) {
    if (allocation->kind == MEMORY_VIRTUAL && --allocation->backing->references == 0)
        free(allocation->backing);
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
