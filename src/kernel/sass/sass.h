// Which bytes a kernel touches, from its machine code: its threads run on the CPU, on the launch's real arguments and
// with all that they load unknown.
#pragma once

#include "kernel/kernel.h"
#include "kernel/sass/code.h"

// In operations, of which a core does some tens of millions in a second.
enum { SASS_LAUNCH_BUDGET = 4 << 20 };

struct sass_kernel;

// An aligned word of the arguments that points into memory that the program has or had.
struct sass_pointer {
    uint32_t offset;
    int argument;
    bool loaded; // it was appended to them
};

struct sass_launch {
    struct kernel_launch shape;
    const struct sass_pointer *pointers; // by rising offset
    size_t pointer_count;
};

// Takes over `code`; `listing` is nvdisasm's. Returns NULL and a static phrase in `why_not` if they cannot be used.
struct sass_kernel *sass_kernel_create(struct machine_code *code, const char *listing, const char **why_not);
void sass_kernel_free(struct sass_kernel *kernel); // takes NULL

// A launch that differs from an earlier one only in where its buffers lie costs nothing. Any other is paid for from
// `budget`; if that is not above 0 the result is false. Strings in the footprint belong to the kernel.
bool sass_evaluate(struct sass_kernel *kernel, const struct sass_launch *launch, int64_t *budget,
                   struct kernel_footprint *footprint);
// The same, and its loads of those words give their pointers. It is always paid for.
bool sass_evaluate_in(struct sass_kernel *kernel, const struct sass_launch *launch, const struct known_memory *memory,
                      int64_t *budget, struct kernel_footprint *footprint);
