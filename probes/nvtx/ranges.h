// The NVTX ranges that the calling thread has pushed and not yet popped. Each domain nests its own.
#pragma once

#include <stddef.h>

#include "nvtx/names.h"

enum { RANGE_DEPTH = 16 }; // deeper ones are counted but not shown

// Both return the range's level in its domain, from 0, as NVTX does; a pop without a push gives a negative one.
int ranges_push(uint32_t domain, range_name name);
int ranges_pop(uint32_t domain);
// Fills in their made-up addresses, innermost first, and returns how many. A fault handler may call it.
size_t ranges_frames(void *addresses[RANGE_DEPTH]);
