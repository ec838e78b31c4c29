// A growable string, and the wording of numbers. A zeroed one is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *chars;
    size_t length, capacity;
};

void text_add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_bytes(struct text *text, const char *bytes, size_t size);
// Control characters and bytes that are not UTF-8 become \xNN, so that a terminal or parser takes them as text.
void text_add_printable(struct text *text, const char *string);
void text_add_size(struct text *text, uint64_t bytes);           // "1.5 KiB"
void text_add_duration(struct text *text, uint64_t nanoseconds); // "20.1 ms"
void text_add_count(struct text *text, uint64_t count, const char *one, const char *many);
// Hands over the string, never NULL, and leaves the text empty.
char *text_take(struct text *text);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
// The part of `path` below `directory`, or all of it when it lies elsewhere.
const char *path_below(const char *path, const char *directory);
const char *path_basename(const char *path);
bool terminal_takes_escapes(void);
