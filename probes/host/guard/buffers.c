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

enum { BUFFER_LIMIT = 1 << 16, STACK_FENCE_MAX = 1 << 20 };

// Sorted and disjoint. `version` is odd during a change, and a reader that sees it move looks again.
static struct buffer buffers[BUFFER_LIMIT];
static _Atomic size_t count;
static _Atomic uint64_t version;

bool buffers_exist(void) {
    return atomic_load_explicit(&count, memory_order_relaxed) > 0;
}

struct span buffers_reach(void) {
    return count ? (struct span){buffers[0].bytes.start, buffers[count - 1].bytes.end} : (struct span){0};
}

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (buffers[middle].bytes.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool buffers_find(struct span span, struct buffer *found) {
    for (;; sched_yield()) {
        uint64_t before = version;
        size_t at = first_ending_after(span.start);
        bool exists = at < count && spans_meet(buffers[at].bytes, span);
        if (exists && found)
            *found = buffers[at];
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && before == version)
            return exists;
    }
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

void buffers_add(const struct memory_record *allocation) {
    struct buffer buffer = {.bytes = span_of_bytes(allocation->address, allocation->size),
                            .host = allocation->memory == MEMORY_ALIAS ? allocation->backing : allocation->address,
                            .context = allocation->call.context,
                            .created = allocation->call.ended,
                            .memory = allocation->memory};
    if (span_is_empty(buffer.bytes) || (buffer.memory != MEMORY_PINNED && buffer.memory != MEMORY_REGISTERED &&
                                        buffer.memory != MEMORY_MANAGED && buffer.memory != MEMORY_ALIAS))
        return;
    if (count == BUFFER_LIMIT) {
        blind_spots_count(BLIND_TOO_MANY);
        return;
    }
    buffer.guardable = guardable_pages(&buffer);
    size_t at = first_ending_after(buffer.bytes.start);
    guard_lock();
    version++;
    memmove(&buffers[at + 1], &buffers[at], (count++ - at) * sizeof buffer);
    buffers[at] = buffer;
    version++;
    guard_unlock();
}

void buffers_remove(const struct buffer *buffer) {
    size_t at = first_ending_after(buffer->bytes.start);
    guard_lock();
    version++;
    memmove(&buffers[at], &buffers[at + 1], (--count - at) * sizeof *buffer);
    version++;
    guard_unlock();
}

void buffers_clear_in_child(void) {
    count = version = 0;
}
