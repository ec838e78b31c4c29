#include "base/tensor.h"

#include <limits.h>
#include <stddef.h>

// Strides are in bits, rising. Returns how many axes there are, or -1 if the tensor is empty.
static int sorted_axes(const struct tensor *tensor, struct region_step axes[TENSOR_RANK_MAX], uint64_t *start) {
    int count = 0;
    *start = tensor->address;
    for (const struct tensor_axis *axis = tensor->axes; axis < tensor->axes + tensor->rank; axis++) {
        if (axis->size <= 0)
            return -1;
        if (axis->size == 1 || !axis->stride)
            continue;
        uint64_t stride = (axis->stride < 0 ? -(uint64_t)axis->stride : (uint64_t)axis->stride) * tensor->element_bits;
        if (axis->stride < 0)
            *start -= stride * (uint64_t)(axis->size - 1) / CHAR_BIT;
        int at = count++;
        for (; at > 0 && axes[at - 1].stride > stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = (struct region_step){stride, (uint64_t)axis->size};
    }
    return count;
}

static uint64_t whole_bytes(uint64_t bits) {
    return (bits + CHAR_BIT - 1) / CHAR_BIT;
}

struct tensor_regions tensor_regions(const struct tensor *tensor) {
    struct region_step axes[TENSOR_RANK_MAX];
    struct tensor_regions regions = {.exact = true};
    int count = sorted_axes(tensor, axes, &regions.part.start), steps = 0;
    if (count < 0)
        return regions;
    uint64_t width = tensor->element_bits, span = width;
    for (const struct region_step *axis = axes; axis < axes + count; axis++) {
        struct region_step *outer = steps ? &regions.part.steps[steps - 1] : NULL;
        span += axis->stride * (axis->count - 1);
        if (!outer && axis->stride <= width)
            width += axis->stride * (axis->count - 1);
        else if (outer && axis->stride == outer->stride * CHAR_BIT * outer->count)
            outer->count *= axis->count;
        else if (steps < REGION_STEPS && axis->stride % CHAR_BIT == 0)
            regions.part.steps[steps++] = (struct region_step){axis->stride / CHAR_BIT, axis->count};
        else
            regions.exact = false;
    }
    regions.part.width = whole_bytes(width);
    regions.cover = regions.exact ? regions.part : region_of_range(regions.part.start, whole_bytes(span));
    region_normalise(&regions.part);
    region_normalise(&regions.cover);
    return regions;
}
