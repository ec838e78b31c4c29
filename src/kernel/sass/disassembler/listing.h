// Cuts what nvdisasm printed for several kernels into a listing for each.
#pragma once

#include <stdint.h>

enum { LISTING_LINE_MAX = 512 };

// The lines of `count` instructions from `address` on, each like "/*01a0*/ @P0 EXIT ;\n", to free; or NULL unless
// exactly these come in a row. Kernels are taken in order of address, and `output` moves past each.
char *listing_cut(const char **output, uint64_t address, uint64_t count);
