// The allocations that both the CPU and the GPU can reach. Only the listener changes them; anyone may look, lock-free.
#pragma once

#include "host/guard/span.h"
#include "trace/records.h"

struct buffer {
    struct span bytes;
    struct span guardable; // pages that hold nothing else of the target's, and are readable and writable
    uintptr_t host;        // where the CPU sees its first byte; differs from bytes.start for an alias
    uint64_t context, created;
    enum memory_kind memory;
};

bool buffers_exist(void);
// Finds the lowest buffer that has a byte in `span`. `found` may be NULL.
bool buffers_find(struct span span, struct buffer *found);
// Returns false for memory that the CPU cannot reach. The range must be free of buffers.
bool buffers_add(const struct memory_record *allocation);
void buffers_remove(const struct buffer *buffer);
void buffers_clear_in_child(void);
