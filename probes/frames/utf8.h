// Turns the strings that a target holds into the UTF-8 that records hold.
#pragma once

#include <stddef.h>

// `characters` are `count` code points of `width` bytes each: 1, 2 or 4. The result is cut to fit, and ends in a zero.
void utf8_encode(char *out, size_t capacity, const void *characters, size_t count, size_t width);
