// The layouts are spelt out, as older toolkits lack the header. A region's handle is its address.
#include "frames/nvtx/memory.h"

#include <pthread.h>
#include <utlist.h>

#include "base/table.h"
#include "runtime/blocks.h"
#include "trace/records.h"

enum { HEAP_REGISTER, HEAP_UNREGISTER, HEAP_RESET, REGIONS_REGISTER, REGIONS_RESIZE, REGIONS_UNREGISTER, SLOTS_USED };
enum { VIRTUAL_ADDRESS = 1, SUB_ALLOCATOR = 1 };

static const char POOL[] = "an allocator, through NVTX";

struct virtual_range {
    size_t size;
    const void *address;
};

struct heap_description {
    uint32_t header[2], usage, type;
};

struct registration {
    uint32_t header, type;
    struct heap *heap; // NULL for the whole process's
    size_t count, stride;
    const char *ranges;
    const void **handles;
};

struct batch {
    uint32_t header, type;
    size_t count, stride;
    const char *items;
};

struct heap {
    struct live_region *regions;
    bool is_pool; // else its regions are only the layout of one allocation
};

struct live_region {
    const void *address;
    struct heap *heap;
    struct live_region *outer; // that starts at the same address, and is out of the table meanwhile
    struct live_region *prev, *next;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct heap whole_process = {.is_pool = true};
static struct live_region *by_address;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void leave_lock(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void keep_lock_across_fork(void) {
    pthread_atfork(take_lock, leave_lock, leave_lock);
}

static void end_innermost(const void *address) {
    struct live_region *region = TABLE_FIND(by_address, address);
    if (!region)
        return;
    blocks_send(POOL, address, 0, 0);
    DL_DELETE(region->heap->regions, region);
    HASH_DEL(by_address, region);
    if (region->outer)
        TABLE_ADD(by_address, address, region->outer);
    free(region);
}

static struct heap *register_heap(void *domain, const struct heap_description *description) {
    (void)domain;
    return alloc_copy(&(struct heap){.is_pool = description && description->usage == SUB_ALLOCATOR},
                      sizeof(struct heap));
}

static void reset_heap(void *domain, struct heap *heap) {
    (void)domain;
    heap = heap ? heap : &whole_process;
    pthread_mutex_lock(&lock);
    while (heap->regions)
        end_innermost(heap->regions->address);
    pthread_mutex_unlock(&lock);
}

static void unregister_heap(void *domain, struct heap *heap) {
    if (heap)
        reset_heap(domain, heap);
    free(heap);
}

// A heap may be made of another's region.
static void begin_region(struct heap *heap, const void *address, size_t size) {
    struct live_region *region = NEW(struct live_region), *outer;
    while ((outer = TABLE_FIND(by_address, address)) && outer->heap == heap)
        end_innermost(address);
    if (outer)
        HASH_DEL(by_address, outer);
    *region = (struct live_region){address, heap, .outer = outer};
    DL_APPEND(heap->regions, region);
    TABLE_ADD(by_address, address, region);
    blocks_send(POOL, address, size, 0);
}

static void register_regions(void *domain, const struct registration *batch) {
    struct heap *heap = batch->heap ? batch->heap : &whole_process;
    (void)domain;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; batch->type == VIRTUAL_ADDRESS && i < batch->count; i++) {
        const struct virtual_range *range = (const void *)(batch->ranges + i * batch->stride);
        if (batch->handles)
            batch->handles[i] = range->address;
        if (heap->is_pool && range->size)
            begin_region(heap, range->address, range->size);
    }
    pthread_mutex_unlock(&lock);
}

static void resize_regions(void *domain, const struct batch *batch) {
    (void)domain;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; batch->type == VIRTUAL_ADDRESS && i < batch->count; i++) {
        const struct virtual_range *range = (const void *)(batch->items + i * batch->stride);
        const void *address = range->address;
        if (range->size && TABLE_FIND(by_address, address))
            blocks_send(POOL, address, range->size, BLOCK_RESIZED);
    }
    pthread_mutex_unlock(&lock);
}

static void unregister_regions(void *domain, const struct batch *batch) {
    (void)domain;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < batch->count; i++)
        end_innermost(*(const void *const *)(batch->items + i * batch->stride));
    pthread_mutex_unlock(&lock);
}

void memory_api_install(intptr_t *slots, size_t count) {
    if (count < SLOTS_USED)
        return;
    slots[HEAP_REGISTER] = (intptr_t)register_heap;
    slots[HEAP_UNREGISTER] = (intptr_t)unregister_heap;
    slots[HEAP_RESET] = (intptr_t)reset_heap;
    slots[REGIONS_REGISTER] = (intptr_t)register_regions;
    slots[REGIONS_RESIZE] = (intptr_t)resize_regions;
    slots[REGIONS_UNREGISTER] = (intptr_t)unregister_regions;
}
