// Turns harvested pages into strided regions that hold exactly the bytes touched.
#pragma once

#include "base/array.h"
#include "measure/layout.h"
#include "trace/measured.h"

// For each kernel and class of access. What is left over is sent as a few bounds, marked OPERAND_SCATTERED.
enum { EXACT_REGIONS_MAX = 2048, BOUNDS_MAX = 64 };

struct folded {
    ARRAY(struct operand_item) operands; // in the order of their tags
    ARRAY(uint32_t) tags;                // one for each operand
};

// Empties `folded` first.
void fold_pages(const struct harvested_page *entries, size_t count, struct folded *folded);
