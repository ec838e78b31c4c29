// Which bytes a kernel touches: its PTX is analysed once, then evaluated for each launch.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/region.h"

struct kernel_summary;

struct kernel_launch {
    uint32_t grid[3], block[3];
    const unsigned char *arguments; // packed as the driver packs them
    size_t arguments_size;          // up to the end of the last one
};

// The aligned words of memory that are known to hold pointers.
struct known_memory {
    // Gives the first that has a byte in [start, end), which are offsets in the variable unless that is NULL.
    bool (*find)(const struct known_memory *self, const char *variable, uint64_t start, uint64_t end, uint64_t *word);
};

enum kernel_extent {
    EXTENT_TIGHT,   // every byte of the region is touched
    EXTENT_BOUNDED, // nothing outside the region is touched, but perhaps not all of it, or none
    EXTENT_OPEN,    // somewhere around region.start, which is the pointer that the address derives from
};

struct kernel_access {
    struct region region; // normalised; relative to the variable if there is one
    enum access_mode mode;
    enum kernel_extent extent;
    const char *variable; // a __device__ or __constant__ variable's name, or NULL
    int argument;         // index of the parameter that holds the pointer, or -1
    const char *file;     // of the access, or NULL without line information
    uint32_t line;
    bool signals;                // volatile, acquire, release, relaxed or atomic: others may be listening
    bool polls;                  // a signalling read whose result decides whether a loop around it goes on
    bool before_dependency_wait; // no griddepcontrol.wait can have run before it
    uint8_t scope;               // enum atomic_scope
    bool loaded;                 // it is through a pointer from memory, which `argument` leads to
};

#define UNKNOWN_THROUGH_TEXTURE "a texture or surface"
#define UNKNOWN_THROUGH_TENSOR_MAP "a tensor map"

enum descriptor_kind { DESCRIPTOR_TENSOR_MAP, DESCRIPTOR_TEXTURE, DESCRIPTOR_SURFACE };

// An access to somewhere in the memory that a tensor map or a handle among the arguments describes.
struct descriptor_use {
    uint32_t offset; // in the arguments
    enum descriptor_kind kind;
    enum access_mode mode;
    bool before_dependency_wait;
    uint32_t line;
    const char *file;
};
typedef ARRAY(struct descriptor_use) descriptor_uses;

// Adds it, unless it differs from one that is there only in its line.
static inline void descriptor_uses_add(descriptor_uses *uses, struct descriptor_use use) {
    ARRAY_EACH (known, *uses)
        if (known->offset == use.offset && known->kind == use.kind && known->mode == use.mode &&
            known->before_dependency_wait == use.before_dependency_wait)
            return;
    ARRAY_PUSH(*uses, use);
}

// Strings in it belong to the summary. Zero it before the first use; later evaluations reuse its memory.
struct kernel_footprint {
    ARRAY(struct kernel_access) accesses;
    descriptor_uses descriptors;
    ARRAY(uint32_t) opaque_arguments; // offsets of 8-byte argument words that escape to code or data we cannot follow
    const char *unknown;              // a static phrase if some access has no known base, such as a loaded pointer
    bool signals;                     // it may order itself against other kernels through memory
    bool may_poll_unseen;             // a loop that ends on data has a signalling read, which was not found to poll
    bool system_fence;                // it has a fence or release of system scope, so it may signal to the host
    bool launches_graph;              // it calls cudaGraphLaunch
    bool sampled; // there were too many threads to emulate, so it is open where it might have been tight
};

// Returns NULL and a static phrase in `why_not` if the text is damaged, lacks the kernel or is too large.
struct kernel_summary *kernel_analyse(const char *ptx, size_t size, const char *name, const char **why_not);
void kernel_summary_free(struct kernel_summary *summary);

// All evaluations share their working memory, so only one thread may run them at a time.
void kernel_evaluate(struct kernel_summary *summary, const struct kernel_launch *launch,
                     struct kernel_footprint *footprint);
// The same, and its loads of those words give their pointers.
void kernel_evaluate_in(struct kernel_summary *summary, const struct kernel_launch *launch,
                        const struct known_memory *memory, struct kernel_footprint *footprint);
void kernel_footprint_free(struct kernel_footprint *footprint);

// The compiler's own tables and strings, which the program cannot write.
bool kernel_variable_is_compilers(const char *name);
