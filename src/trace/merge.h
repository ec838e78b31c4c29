// Reads several traces as one: host by host, and the records of one host in time order.
#pragma once

#include "trace/file.h"

// `trace` is the index of its path.
struct merge_sink {
    void (*take)(void *self, size_t trace, const struct record *record);
    void (*end)(void *self, size_t trace, const char *problem); // the problem is NULL if the trace was whole
    void *self;
    _Atomic uint64_t *bytes_read; // of the files; may be NULL
};

void traces_merge(char *const *paths, size_t count, struct merge_sink sink);
