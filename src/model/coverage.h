// What was checked, and what was not.
#pragma once

#include "model/operation.h"

struct blind_spot {
    char *what;
    uint64_t count;
    UT_hash_handle hh;
};

// Summed over all processes.
struct coverage {
    uint64_t processes, streams;
    uint64_t kernels, copies, fills, graph_launches;
    uint64_t kernels_known;
    uint64_t unknown_unordered; // kernels with unknown ranges that other work was not ordered with; a lower bound
    struct blind_spot *blind_spots;
};

// The entry stays valid until coverage_free.
struct blind_spot *coverage_blind_spot(struct coverage *coverage, const char *what);
uint64_t coverage_blind_total(const struct coverage *coverage);
void coverage_add(struct coverage *total, const struct coverage *part);
void coverage_free(struct coverage *coverage);

// Watches one process for kernels with unknown ranges that run beside other work.
struct company {
    ARRAY(struct busy_lane) lanes;
    ARRAY(uint32_t) busy;
    size_t uncounted;
    ARRAY(const struct kernel *) revealed; // by the latest operation
};

// Returns how many such kernels this operation reveals, itself included.
uint64_t company_add(struct company *company, const struct lanes *lanes, const struct operation *operation,
                     const struct clock *clock);
void company_free(struct company *company);
