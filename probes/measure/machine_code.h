// The kernels of a cubin, and what their instructions show that a measurement cannot: accesses that no patch sees,
// and signalling through memory.
#pragma once

#include "measure/selection.h"
#include "trace/measured.h"

enum { EVERY_TRAIT = ACCESSES_HIDDEN | ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL };

struct machine_kernel {
    uint64_t name_hash;
    uint32_t traits;
};
typedef ARRAY(struct machine_kernel) machine_kernel_list;

// Appends the selected kernels, sorted for machine_code_find. Returns false if the cubin cannot be read.
// Of a closed library's cubin, or one with a kernel that is named like theirs, only header and symbols are read.
bool machine_code_read(const void *cubin, size_t size, bool closed, const struct selection *selection,
                       machine_kernel_list *kernels);
const struct machine_kernel *machine_code_find(const machine_kernel_list *kernels, const char *mangled);
