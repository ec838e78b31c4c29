#include "unit/kernels/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/region.h"
#include "support/random.h"

struct recording recording;

// Static storage may lie below 4 GiB, where no device pointer does; a block this large is mapped high.
void recording_reset(void) {
    static int *contents;
    if (!contents) {
        uint64_t seed = 0;
        contents = alloc_zeroed(BUFFER_SIZE);
        for (size_t i = 0; i < BUFFER_SIZE / sizeof *contents; i++)
            contents[i] = random_between(&seed, 0, 63);
        recording.size = (size_t)MOST_BUFFERS * BUFFER_SIZE;
        recording.memory = alloc_zeroed(recording.size);
        recording.touched = alloc_zeroed(recording.size);
    }
    for (size_t offset = 0; offset < recording.size; offset += BUFFER_SIZE)
        memcpy(recording.memory + offset, contents, BUFFER_SIZE);
    memset(recording.touched, 0, recording.size);
    recording.size = 0;
}

void *case_buffer(void) {
    if (recording.size == (size_t)MOST_BUFFERS * BUFFER_SIZE)
        abort();
    recording.size += BUFFER_SIZE;
    return recording.memory + recording.size - CASE_REACH;
}

static void record(const void *address, size_t size, enum access_mode mode) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)recording.memory;
    for (size_t i = 0; i < size && offset + i < recording.size; i++)
        recording.touched[offset + i] |= 1 << mode;
}

void case_record_atomic(const void *address, size_t size) {
    record(address, size, ACCESS_ATOMIC);
}

// What code compiled with -fsanitize=thread calls.
#define HOOK(name, parameters, action)                    \
    void hook_##name parameters __asm__("__tsan_" #name); \
    void hook_##name parameters {                         \
        action;                                           \
    }
#define SIZED_HOOKS(size)                                                 \
    HOOK(read##size, (void *address), record(address, size, ACCESS_READ)) \
    HOOK(write##size, (void *address), record(address, size, ACCESS_WRITE))

SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)
HOOK(read_range, (void *address, size_t size), record(address, size, ACCESS_READ))
HOOK(write_range, (void *address, size_t size), record(address, size, ACCESS_WRITE))
HOOK(init, (void), (void)0)
HOOK(func_entry, (void *caller), (void)caller)
HOOK(func_exit, (void), (void)0)
