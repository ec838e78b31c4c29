// An index of a PTX module's top level, from which single kernels are cut.
#pragma once

#include <stddef.h>

struct module_index;

// Borrows the text. What follows any damage is left out.
struct module_index *module_index_build(const char *text, size_t size);
void module_index_free(struct module_index *index);
size_t module_index_memory(const struct module_index *index);

// The number in the .target directive, or 0.
unsigned module_architecture(const struct module_index *index);
// The kernel and all it refers to, without comments, initialisers and debug sections. NULL if there is no such kernel.
char *module_slice(struct module_index *index, const char *kernel, const char *directory);
