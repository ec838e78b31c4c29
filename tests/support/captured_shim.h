// Stands in for the shim, and keeps the records that decoders send.
#pragma once

#include "base/array.h"
#include "runtime/library_call.h"

extern struct captured {
    ARRAY(struct record *) records;
    struct library_call *library_call; // that the thread is in
    struct shim_listener *listener;
    void (*after_next)(void); // runs once, as if another thread got in right behind the next record
} captured;

void captured_clear(void);
size_t captured_count(enum record_type type);
// The latest of that type, or NULL.
const void *captured_last(enum record_type type);
