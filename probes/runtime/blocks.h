// Reports the blocks that a pool cuts from its allocations.
#pragma once

#include <stdint.h>

// `pool` is what reports call it, and must stay at its address for good. A size of 0 gives the block back.
void blocks_send(const char *pool, const void *address, uint64_t size, uint32_t flags);
