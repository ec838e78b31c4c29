#include "base/alloc.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/status.h"

enum { RESERVE_BYTES = 32 << 20 }; // of address space: it is never touched

static void *_Atomic reserve;
static void (*on_exhaustion)(void);

void alloc_keep_reserve(void (*give_up)(void)) {
    on_exhaustion = give_up;
    reserve = malloc(RESERVE_BYTES);
}

// Returns only if another try may succeed.
static void run_out(void) {
    void *spare = atomic_exchange(&reserve, NULL);
    if (!spare) {
        fputs("streamsan: out of memory\n", stderr);
        _exit(STATUS_TOOL_FAILED);
    }
    on_exhaustion();
    free(spare);
}

void *alloc_check(void *block) {
    while (!block) // NOLINT(bugprone-infinite-loop): the second turn ends the process
        run_out();
    return block;
}

void *alloc_zeroed(size_t size) {
    void *block;
    while (!(block = calloc(1, size ? size : 1)))
        run_out();
    return block;
}

void *alloc_table(size_t size) {
    enum { CACHE_LINE_PAIR = 128 };
    size_t alignment = size < ALLOC_HUGE ? CACHE_LINE_PAIR : ALLOC_HUGE;
    void *table;
    while (!(table = aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment)))
        run_out();
    if (size >= ALLOC_HUGE)
        madvise(table, size, MADV_HUGEPAGE);
    return table;
}

void *alloc_resize(void *block, size_t size) {
    void *resized;
    while (!(resized = realloc(block, size ? size : 1)))
        run_out();
    return resized;
}

void *alloc_copy(const void *bytes, size_t size) {
    void *copy = alloc_resize(NULL, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *alloc_string(const char *string) {
    return alloc_copy(string, strlen(string) + 1);
}

char *alloc_format(const char *format, ...) {
    for (;; run_out()) {
        va_list arguments;
        char *string;
        va_start(arguments, format);
        int length = vasprintf(&string, format, arguments);
        va_end(arguments);
        if (length >= 0)
            return string;
    }
}
