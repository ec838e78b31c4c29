// Footprints from kernels' machine code, under a budget that all the processes of a host share.
#pragma once

#include "kernel/sass/sass.h"
#include "memory/former.h"
#include "model/model.h"

// The budget is counted in operations and grows with the trace's own time, so a trace always gives the same verdicts.
struct emulation {
    struct disassembler *disassembler; // NULL if machine code is not read
    int64_t spent;                     // less what time has paid back
    uint64_t paid_until;
    ARRAY(struct sass_pointer) pointers;
    struct kernel_footprint footprint;
};

// The kernel keeps its code only if there is something to read it with.
void emulation_attach_code(struct emulation *emulation, struct kernel *kernel,
                           const struct machine_code_record *record);
// For a kernel that has machine code. `former` is NULL unless the launch's arguments date from earlier.
// `memory` may be NULL too.
// The result holds until the next call; it is NULL if `why_not` has a phrase.
const struct kernel_footprint *emulation_footprint(struct process *process, struct kernel *kernel,
                                                   const struct launch_record *launch,
                                                   const struct former_accesses *former,
                                                   const struct known_memory *memory, const char **why_not);
void emulation_free_code(struct kernel *kernel);
void emulation_free(struct emulation *emulation);
