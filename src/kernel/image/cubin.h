// A cubin is an ELF file of machine code. One built with line information keeps its PTX too.
#pragma once

#include "kernel/sass/code.h"

bool cubin_recognise(const void *bytes, size_t size);
// The PTX that it keeps for debuggers, which the caller frees, or NULL.
char *cubin_ptx(const void *bytes, size_t size, size_t *length);
// Fills in `code`, which is zeroed, and returns whether the cubin has that kernel for an architecture that we know.
bool cubin_machine_code(const void *bytes, size_t size, const char *name, struct machine_code *code);
