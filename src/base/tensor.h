// An array of any rank, as libraries and tensor maps describe one, and the region that it comes to.
#pragma once

#include "base/region.h"

enum { TENSOR_RANK_MAX = 10 };

struct tensor {
    uint64_t address; // of the element whose indices are all 0
    unsigned element_bits, rank;
    struct tensor_axis {
        int64_t size, stride; // in elements; a stride may be negative, or 0
    } axes[TENSOR_RANK_MAX];
};

// Both are normalised, and empty for an empty tensor.
struct tensor_regions {
    struct region part;  // holds only the tensor's bytes
    struct region cover; // holds them all
    bool exact;          // the two are the same
};

struct tensor_regions tensor_regions(const struct tensor *tensor);
