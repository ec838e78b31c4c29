// The kernels of one process, and what each launch of one touches.
#pragma once

#include "kernel/kernel.h"
#include "model/coverage.h"
#include "model/memory.h"

struct kernel_parameter {
    uint32_t offset, size;
    bool points_to_const;
    bool may_be_texture; // it has the type of a texture or surface object
};

struct kernel {
    uint32_t id, image;
    char *mangled, *name;
    ARRAY(struct kernel_parameter) parameters;
    struct kernel_summary *summary; // NULL without usable PTX
    struct blind_spot *why_unknown; // if so
    bool other_target;
    bool never_tail_launches; // its PTX does not name the stream for tail launches
    UT_hash_handle hh;
};

struct kernels {
    struct kernel *table, *latest_found;
    struct cached_footprint *cache;
};

struct kernel *kernels_find(struct kernels *kernels, uint32_t id); // makes a nameless one if need be
void kernels_define(struct kernels *kernels, const struct kernel_record *record);
void kernels_attach_code(struct kernels *kernels, struct coverage *coverage, const struct kernel_code_record *record);
void kernels_free(struct kernels *kernels);

struct launch_knowledge {
    bool exact;                // every access is known exactly
    struct blind_spot *missed; // why some have no known place, or NULL
    const char *unmeasured;    // as in struct operation
    bool signals, system_fence, signals_host, launches_graph;
};

// Appends the launch's accesses.
struct launch_knowledge kernels_accesses(struct kernels *kernels, struct memory *memory, struct coverage *coverage,
                                         const struct launch_record *launch, uint32_t device, access_list *accesses);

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
