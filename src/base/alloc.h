// Allocation that ends the process when memory runs out, so that callers need no failure path.
#pragma once

#include <stddef.h>

// From this size on, a table is worth huge pages.
enum { ALLOC_HUGE = 2 << 20 };

void *alloc_zeroed(size_t size) __attribute__((returns_nonnull));
// For memory that is read at random: it starts at a cache line, and is not cleared.
void *alloc_table(size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *block, size_t size) __attribute__((returns_nonnull));
void *alloc_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *string) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// For what a library has allocated, or NULL if it could not.
void *alloc_check(void *block) __attribute__((returns_nonnull));

// For a probe, whose process is not ours to end. When memory runs out, `give_up` is called, and a reserve is freed so
// that the work in hand can finish.
void alloc_keep_reserve(void (*give_up)(void));

#define NEW(type) ((type *)alloc_zeroed(sizeof(type)))
