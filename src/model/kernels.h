// The kernels of one process, and what each launch of one touches.
#pragma once

#include "kernel/kernel.h"
#include "memory/former.h"
#include "memory/space.h"
#include "model/model.h"
#include "model/tensor_maps.h"

enum { RECENT_KERNELS = 256, LOWEST_POINTER = 1 << 16 };

struct kernels {
    struct kernel *table, *recent[RECENT_KERNELS];
    struct footprint_cache *footprints;
    struct kernel_footprint through_tables; // of the launch in hand
    struct tensor_maps tensor_maps;
};

struct kernel *kernels_find(struct kernels *kernels, uint32_t id); // makes a nameless one if need be
void kernels_define(struct kernels *kernels, const struct kernel_record *record);
void kernels_attach_code(struct kernels *kernels, struct coverage *coverage, const struct kernel_code_record *record);
void kernels_free(struct kernels *kernels);

struct launch_knowledge {
    struct blind_spot *missed; // why some accesses have no known place, or NULL
    enum shortfall unmeasured;
    bool exact; // every access is known exactly
    bool signals, system_fence, signals_host;
    bool polls_known;  // each word that it may wait for is in an access that polls
    bool communicates; // it signals to other ranks, through memory that is its library's own
};

// Appends the launch's accesses to process->accesses, fills in `knowledge`, which is zeroed, and returns the kernel.
const struct kernel *kernels_accesses(struct process *process, const struct launch_record *launch, uint32_t module_copy,
                                      struct launch_knowledge *knowledge);

// The same from the kernel's machine code, which it must have, in place of process->accesses. `former` is NULL unless
// the launch was deferred. Returns false if that gives nothing; of `knowledge` it then changes only `missed`.
bool kernels_emulate(struct process *process, const struct launch_record *launch, uint32_t module_copy,
                     const struct former_accesses *former, struct launch_knowledge *knowledge);

static inline void operation_take_knowledge(struct operation *operation, const struct launch_knowledge *knowledge) {
    operation->unmeasured = knowledge->unmeasured;
    operation->signals = knowledge->signals;
    operation->polls_known = knowledge->polls_known;
    operation->ranges_unknown = !knowledge->exact;
}

static inline struct kernel_launch launch_shape(const struct launch_record *launch) {
    struct kernel_launch shape;
    memcpy(&shape, (const char *)launch + offsetof(struct launch_record, grid), sizeof shape.grid + sizeof shape.block);
    shape.arguments = RECORD_ITEMS(launch);
    shape.arguments_size = launch->count;
    return shape;
}

static inline bool access_may_signal_host(const struct access *access, bool system_fence) {
    return allocation_is_host_visible(access->allocation) && access->mode != ACCESS_READ &&
           (system_fence || (access->signals && access->mode == ACCESS_WRITE));
}

static inline uint64_t launch_word(const struct launch_record *launch, size_t offset) {
    uint64_t word = 0;
    if (offset + sizeof word <= launch->count)
        memcpy(&word, (const char *)RECORD_ITEMS(launch) + offset, sizeof word);
    return word;
}
