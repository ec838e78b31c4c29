// One run of nvdisasm, on the code of several kernels. Its input and output are files in memory.
#pragma once

#include <stdatomic.h>

#include "kernel/sass/disassembler/kernel_text.h"

#define NVDISASM_NOT_STARTED "nvdisasm could not be started"

struct nvdisasm {
    char *path;
    ARRAY(char *) environment;
    atomic_bool cancelled; // ends every run
};

// Copies the environment, which only the main thread may read.
void nvdisasm_prepare(struct nvdisasm *nvdisasm, const char *path);
void nvdisasm_free(struct nvdisasm *nvdisasm);

struct nvdisasm_result {
    char *output;        // to free; NULL if it failed
    const char *why_not; // a static phrase if it did
    bool refused_target; // no other code of this target would fare better
    bool never_started;
};

// The kernels have one target, and lie one after the other from address 0. The process is the calling thread's child.
struct nvdisasm_result nvdisasm_run(const struct nvdisasm *nvdisasm, const struct kernel_text *const *texts,
                                    size_t count, double seconds);
