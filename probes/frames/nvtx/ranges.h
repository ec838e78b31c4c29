// The NVTX ranges that the calling thread has pushed and not yet popped. Each domain nests its own.
// Those deeper than RANGE_DEPTH are counted but not shown.
#pragma once

#include "frames/nvtx/names.h"

// Both return the range's level in its domain, from 0, as NVTX does; a pop without a push gives a negative one.
int ranges_push(uint32_t domain, range_name name);
int ranges_pop(uint32_t domain);
