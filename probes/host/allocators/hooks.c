// Caching allocators cut tensors from a few large segments, which is all that CUDA sees. Each hook here stands in for
// a function through which one of them reports its blocks, and passes the call on.
#include "runtime/blocks.h"
#include "runtime/loaded.h"

// `device` is a c10::Device in its register, with the type in the low byte. A free has a negative size.
static void note_pytorch_block(void *address, int64_t size, size_t allocated, size_t reserved, uintptr_t device) {
    enum { C10_DEVICE_CUDA = 1 };
    (void)allocated, (void)reserved;
    if ((uint8_t)device == C10_DEVICE_CUDA && size)
        blocks_send("PyTorch's allocator", address, size > 0 ? (uint64_t)size : 0, BLOCK_OF_POOL_FOR_GRAPHS);
}

// `note` takes the function's own arguments. Where no library has the function, the hook does nothing.
#define ALLOCATOR_HOOK(note, symbol, parameters, arguments)                 \
    typedef void note##_function parameters;                                \
    SHIM_EXPORT void hook_##note parameters __asm__(symbol);                \
    void hook_##note parameters {                                           \
        static note##_function *_Atomic known;                              \
        note##_function *real = known;                                      \
        if (!real)                                                          \
            known = real = (note##_function *)loaded_find_original(symbol); \
        if (!real)                                                          \
            return;                                                         \
        note arguments;                                                     \
        real arguments;                                                     \
    }

// One row for each allocator.
ALLOCATOR_HOOK(note_pytorch_block, "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
               (void *address, int64_t size, size_t allocated, size_t reserved, uintptr_t device),
               (address, size, allocated, reserved, device))
