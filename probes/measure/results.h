// A launch that awaits its measurement, and the records that answer it.
#pragma once

#include "measure/folding.h"

struct measured_kernel {
    uint64_t node; // 0 outside a graph
    uint32_t tag;
    uint32_t flags; // ACCESSES_
    bool wanted;    // one that is not may still write to the table, if its module is patched
};

struct measurement {
    struct call call;
    ARRAY(struct measured_kernel) kernels; // in the order of launch
    struct measurement *prev, *next;
};

// Sends a record for each wanted kernel, with `flags` added to its own, and frees the measurement.
void results_send(struct measurement *measurement, const struct harvested_page *entries, size_t count, uint32_t flags);
void measurement_free(struct measurement *measurement); // takes NULL
