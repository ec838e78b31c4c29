// Listings on disk, shared by all the user's runs. An entry holds the code that it is the listing of, so a hash only
// names its file. No failure is reported: it only costs time. Any thread may load and store.
#pragma once

#include "kernel/sass/disassembler/kernel_text.h"

struct listing_cache;

// For the listings that the nvdisasm at this path makes. Writes nothing yet.
struct listing_cache *listing_cache_open(const char *nvdisasm, size_t bytes_max);
void listing_cache_close(struct listing_cache *cache); // takes NULL

// To free, or NULL.
char *listing_cache_load(const struct listing_cache *cache, const struct kernel_text *text);
// Returns whether it was stored.
bool listing_cache_store(struct listing_cache *cache, const struct kernel_text *text, const char *listing);
// If enough has been stored since it last did, removes the entries that have gone unused for longest.
void listing_cache_trim(struct listing_cache *cache);
