// Remembers footprints relative to the launch's pointers, so that a launch on other buffers needs no new evaluation.
#pragma once

#include "kernel/kernel.h"

// One serves any number of kernels, in bounded memory. Like kernel_evaluate, all are for one thread at a time.
struct footprint_cache;

struct footprint_cache *footprint_cache_create(void);
// What kernel_evaluate would give. It stays valid until the next call.
const struct kernel_footprint *footprint_cache_get(struct footprint_cache *cache, struct kernel_summary *summary,
                                                   const struct kernel_launch *launch);
// How many of those calls had to evaluate the kernel.
uint64_t footprint_cache_misses(const struct footprint_cache *cache);
void footprint_cache_free(struct footprint_cache *cache);
