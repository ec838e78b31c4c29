// NVTX's memory API, through which an allocator describes the blocks that it cuts from its heaps.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Fills in the extension's table of functions.
void memory_api_install(intptr_t *slots, size_t count);
