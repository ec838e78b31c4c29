// What recent launches came to. A loop launches the same kernels with the same arguments, and they then touch the same
// bytes for as long as no allocation and no kernel changes. A zeroed set is empty.
#pragma once

#include "model/kernels.h"

enum { RECENT_LAUNCHES = 1024 };

struct recent_launches {
    struct launch_slot {
        uint64_t hash;               // of the latest launch that came to this slot
        struct known_launch *launch; // the latest that came twice running, or NULL
    } slots[RECENT_LAUNCHES];
    uint64_t kernels_version;
};

// Does what kernels_accesses does, while process->accesses is empty.
const struct kernel *recent_launches_accesses(struct process *process, const struct launch_record *launch,
                                              uint32_t module_copy, struct launch_knowledge *knowledge);
// Call it whenever more is learnt about a kernel, or a known pointer changes.
static inline void recent_launches_forget(struct recent_launches *recent) {
    recent->kernels_version++;
}

void recent_launches_free(struct recent_launches *recent);
