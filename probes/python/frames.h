// The Python frames of the calling thread.
#pragma once

#include <stddef.h>

void python_start(void);
// Fills in their made-up addresses, innermost first, and returns how many. A fault handler may call it.
size_t python_frames(void **addresses, size_t capacity);
// Told of each library that a stack passes through, to notice an interpreter that python_start could not see.
void python_note_library(const char *path);
