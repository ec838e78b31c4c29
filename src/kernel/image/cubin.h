// The PTX that ptxas leaves in a cubin built with line information.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool cubin_recognise(const void *bytes, size_t size);
// The text, which the caller frees, or NULL. ptxas strips the .loc and .file directives from it.
char *cubin_ptx(const void *bytes, size_t size, size_t *length);
