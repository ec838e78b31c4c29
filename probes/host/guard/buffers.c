#include "host/guard/buffers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arch/machine.h"
#include "host/guard/blind_spots.h"
#include "host/guard/lock.h"

enum { LEAF_BUFFERS = 64, LEAF_LIMIT = 1 << 12, STACK_FENCE_MAX = 1 << 20 };

// Sorted and disjoint, in leaves, so that a change moves little. The first `leaf_count` of `order` are in use, and none
// of those is empty; the rest, up to `leaves_made`, are spare. `version` is odd during a change, and a reader that sees
// it move looks again.
static struct leaf {
    size_t count;
    struct buffer buffers[LEAF_BUFFERS];
} leaves[LEAF_LIMIT];
static uint16_t order[LEAF_LIMIT];
static _Atomic size_t leaf_count;
static size_t leaves_made;
static _Atomic uint64_t version;

static struct leaf *leaf_at(size_t rank) {
    return &leaves[order[rank] % LEAF_LIMIT];
}

// A reader may find the leaf empty.
static uintptr_t end_of(const struct leaf *leaf) {
    return leaf->buffers[(leaf->count - 1) % LEAF_BUFFERS].bytes.end;
}

bool buffers_exist(void) {
    return atomic_load_explicit(&leaf_count, memory_order_relaxed) > 0;
}

struct position {
    size_t rank, index;
};

// Or else the end of the last leaf.
static struct position first_ending_after(uintptr_t address) {
    struct position at = {0};
    size_t count = leaf_count;
    for (size_t high = count ? count - 1 : 0; at.rank < high;) {
        size_t middle = (at.rank + high) / 2;
        if (end_of(leaf_at(middle)) <= address)
            at.rank = middle + 1;
        else
            high = middle;
    }
    const struct leaf *leaf = leaf_at(at.rank);
    for (size_t high = count ? leaf->count : 0; at.index < high;) {
        size_t middle = (at.index + high) / 2;
        if (leaf->buffers[middle].bytes.end <= address)
            at.index = middle + 1;
        else
            high = middle;
    }
    return at;
}

bool buffers_find(struct span span, struct buffer *found) {
    for (;; sched_yield()) {
        uint64_t before = version;
        struct position at = first_ending_after(span.start);
        const struct leaf *leaf = leaf_at(at.rank);
        bool exists = leaf_count && at.index < leaf->count && spans_meet(leaf->buffers[at.index].bytes, span);
        if (exists && found)
            *found = leaf->buffers[at.index];
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && before == version)
            return exists;
    }
}

static struct leaf *add_leaf(size_t rank) {
    uint16_t spare = leaf_count < leaves_made ? order[leaf_count] : (uint16_t)leaves_made++;
    memmove(&order[rank + 1], &order[rank], (leaf_count - rank) * sizeof *order);
    order[rank] = spare;
    leaves[spare].count = 0;
    leaf_count++;
    return &leaves[spare];
}

static void insert(const struct buffer *buffer) {
    enum { HALF = LEAF_BUFFERS / 2 };
    struct position at = first_ending_after(buffer->bytes.start);
    struct leaf *leaf = leaf_count ? leaf_at(at.rank) : add_leaf(0);
    if (leaf->count == LEAF_BUFFERS) {
        struct leaf *upper = add_leaf(at.rank + 1);
        memcpy(upper->buffers, leaf->buffers + HALF, HALF * sizeof *buffer);
        upper->count = leaf->count = HALF;
        leaf = at.index > HALF ? upper : leaf;
        at.index -= at.index > HALF ? HALF : 0;
    }
    memmove(&leaf->buffers[at.index + 1], &leaf->buffers[at.index], (leaf->count - at.index) * sizeof *buffer);
    leaf->buffers[at.index] = *buffer;
    leaf->count++;
}

// A mapping of huge pages cannot be split at a small one, which a change of advice shows without harm.
static bool has_small_pages(uintptr_t page) {
    return SYSTEM_CALL(madvise, page, page_bytes(), MADV_RANDOM) == 0 &&
           SYSTEM_CALL(madvise, page, page_bytes(), MADV_NORMAL) == 0;
}

// Releasing a page makes it readable and writable, so it must have been just that. A fault on a stack could not be
// delivered; another thread's stack is known by the small inaccessible fence below it.
static bool is_plain_data(struct span pages) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    uintptr_t fence_end = 0;
    while (!span_is_empty(pages) && getline(&line, &capacity, maps) > 0) {
        char *rest;
        struct span mapping = {.start = strtoul(line, &rest, 16)};
        mapping.end = strtoul(rest + 1, &rest, 16);
        bool writable = strncmp(rest, " rw-", 4) == 0;
        if (span_holds(mapping, pages.start)) {
            if (!writable || strstr(rest, "[stack") || mapping.start == fence_end ||
                span_holds(mapping, (uintptr_t)&capacity) || (strchr(rest, '/') && !has_small_pages(pages.start)))
                break;
            pages.start = mapping.end;
        }
        bool is_fence = strncmp(rest, " ---p", 5) == 0 && mapping.end - mapping.start <= STACK_FENCE_MAX &&
                        !strchr(rest, '/') && !buffers_find(mapping, NULL);
        if (is_fence)
            fence_end = mapping.end;
    }
    free(line);
    fclose(maps);
    return span_is_empty(pages);
}

// The driver's pages hold only its allocations, whereas the ends of a registered range may hold anything.
static struct span guardable_pages(const struct buffer *buffer) {
    if (buffer->memory != MEMORY_REGISTERED)
        return pages_under(buffer->bytes);
    struct span pages = pages_inside(buffer->bytes);
    return !span_is_empty(pages) && is_plain_data(pages) ? pages : (struct span){0};
}

bool buffers_add(const struct memory_record *allocation) {
    struct buffer buffer = {.bytes = span_of_bytes(allocation->address, allocation->size),
                            .host = allocation->memory == MEMORY_ALIAS ? allocation->backing : allocation->address,
                            .context = allocation->call.context,
                            .created = allocation->call.ended,
                            .memory = allocation->memory};
    if (span_is_empty(buffer.bytes) || (buffer.memory != MEMORY_PINNED && buffer.memory != MEMORY_REGISTERED &&
                                        buffer.memory != MEMORY_MANAGED && buffer.memory != MEMORY_ALIAS))
        return false;
    if (leaf_count == LEAF_LIMIT) {
        blind_spots_count(BLIND_TOO_MANY);
        return false;
    }
    buffer.guardable = guardable_pages(&buffer);
    guard_lock();
    version++;
    insert(&buffer);
    version++;
    guard_unlock();
    return true;
}

void buffers_remove(const struct buffer *buffer) {
    struct position at = first_ending_after(buffer->bytes.start);
    struct leaf *leaf = leaf_at(at.rank);
    guard_lock();
    version++;
    memmove(&leaf->buffers[at.index], &leaf->buffers[at.index + 1], (--leaf->count - at.index) * sizeof *buffer);
    if (!leaf->count) {
        memmove(&order[at.rank], &order[at.rank + 1], (--leaf_count - at.rank) * sizeof *order);
        order[leaf_count] = (uint16_t)(leaf - leaves);
    }
    version++;
    guard_unlock();
}

void buffers_clear_in_child(void) {
    leaf_count = 0;
    leaves_made = 0;
    version = 0;
}
