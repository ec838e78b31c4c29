#include "runtime/blocks.h"

#include "runtime/shim.h"
#include "runtime/stacks.h"

// The record has no thread: it is no CUDA call, so it must not pass for the end of a wait.
void blocks_send(const char *pool, const void *address, uint64_t size, uint32_t flags) {
    if (!streamsan_active())
        return;
    uint64_t now = streamsan_now();
    struct memory_record record = {.head.type = size ? RECORD_ALLOC : RECORD_FREE,
                                   .call = {.began = now,
                                            .ended = now,
                                            .stack = stacks_take_cheaply(),
                                            .name = streamsan_name(pool),
                                            .flags = flags},
                                   .address = (uintptr_t)address,
                                   .size = size,
                                   .memory = MEMORY_BLOCK};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}
