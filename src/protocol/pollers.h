// Code that polls events for its own ends. Whether such a poll succeeds is luck, and the program never hears of it, so
// it orders only what its row says. All other polls count, such as the program's own and those of StarPU and XLA.
#pragma once

#include <stdbool.h>

struct incidental_poller {
    const char *module;   // a glob, for some frame of the poll's stack
    const char *function; // a part of that frame's name
    bool passes_blocks;   // it decides when memory goes to its next owner; else it looks after its library's own
    // The guard has no symbols. It keeps pages protected after a poll by that module, or on the thread of this name.
    // Where it cannot tell, or the CPU is the next to use the memory, it has neither.
    bool guard_knows_module;
    const char *thread;
};

static const struct incidental_poller incidental_pollers[] = {
    // cuBLAS asks whether its workspace is free when a handle changes stream, and NCCL reclaims its plans.
    // The blocking calls of all these use blocking waits.
    {"libcublas*", "", .guard_knows_module = true},
    {"libcudnn*", "", .guard_knows_module = true},
    {"libcufft*", "", .guard_knows_module = true},
    {"libcurand*", "", .guard_knows_module = true},
    {"libcusolver*", "", .guard_knows_module = true},
    {"libcusparse*", "", .guard_knows_module = true},
    {"libnccl*", "", .guard_knows_module = true},
    // It looks for collectives that hang, and lets go of the tensors of those that have ended.
    {"libtorch_cuda*", "atchdog", true, .thread = "pt_nccl_watchdg"},
    // It takes back the blocks that record_stream() was holding.
    {"libc10_cuda*", "CachingAllocator", true, .guard_knows_module = true},
    // These take back pinned blocks once their copies have run.
    {"libtorch_cuda*", "CachingHostAllocator", .passes_blocks = true},
    {"pinned_memory.cpython*", "", .passes_blocks = true},
    // It gives a block to another stream once the last one is done with it.
    {"*", "CachingDeviceAllocator", .passes_blocks = true},
};
