// Allocation that ends the process when memory runs out, so that callers need no failure path.
#pragma once

#include <stddef.h>

void *alloc_zeroed(size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *block, size_t size) __attribute__((returns_nonnull));
void *alloc_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *string) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#define NEW(type) ((type *)alloc_zeroed(sizeof(type)))
