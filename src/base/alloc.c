#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/status.h"

static void *checked(void *block) {
    if (!block) {
        fputs("streamsan: out of memory\n", stderr);
        _exit(STATUS_TOOL_FAILED);
    }
    return block;
}

void *alloc_zeroed(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

void *alloc_table(size_t size) {
    enum { CACHE_LINE_PAIR = 128 };
    size_t alignment = size < ALLOC_HUGE ? CACHE_LINE_PAIR : ALLOC_HUGE;
    void *table = checked(aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment));
    if (size >= ALLOC_HUGE)
        madvise(table, size, MADV_HUGEPAGE);
    return table;
}

void *alloc_resize(void *block, size_t size) {
    return checked(realloc(block, size ? size : 1));
}

void *alloc_copy(const void *bytes, size_t size) {
    void *copy = alloc_resize(NULL, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *alloc_string(const char *string) {
    return checked(strdup(string));
}

char *alloc_format(const char *format, ...) {
    va_list arguments;
    char *string = NULL;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : string);
}
