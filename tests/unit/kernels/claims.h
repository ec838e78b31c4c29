// Holds a footprint against the bytes that the corpus was recorded to touch.
#pragma once

#include "unit/kernels/built.h"
#include "unit/kernels/recorder.h"

static const char *const VERDICT_NAMES[] = {"tight", "bounded", "open", "unknown"};

// Returns false if the region is tight and yet has a byte that was not touched.
static inline bool claim(unsigned char *claimed, const struct kernel_access *access, uint64_t offset, int step) {
    const struct region *region = &access->region;
    unsigned mode = 1U << access->mode;
    if (step >= 0) {
        bool right = claim(claimed, access, offset, step - 1);
        for (uint64_t i = 1; i < region->steps[step].count && right && i <= recording.size; i++)
            right = claim(claimed, access, offset + i * region->steps[step].stride, step - 1);
        return right;
    }
    int64_t start = (int64_t)offset, end = start + (int64_t)region->width, size = (int64_t)recording.size;
    if (access->extent == EXTENT_TIGHT && (start < 0 || end > size))
        return false;
    for (int64_t at = start < 0 ? 0 : start; at < end && at < size; at++) {
        if (access->extent == EXTENT_TIGHT && !(recording.touched[at] & mode))
            return false;
        claimed[at] |= mode;
    }
    return true;
}

static inline const char *find_mistake(const struct kernel_footprint *footprint) {
    unsigned char *claimed = alloc_zeroed(recording.size);
    const char *mistake = NULL;
    ARRAY_EACH (access, footprint->accesses) {
        struct kernel_access claimed_access = *access;
        uint64_t offset = access->region.start - (uintptr_t)recording.memory;
        if (access->extent == EXTENT_OPEN) {
            offset -= offset % BUFFER_SIZE;
            claimed_access.region = region_of_range(0, BUFFER_SIZE);
        }
        if (!claim(claimed, &claimed_access, offset, REGION_STEPS - 1))
            mistake = "a tight region has a byte that was not touched";
    }
    unsigned missed = 0;
    for (size_t at = 0; at < recording.size; at++)
        missed |= recording.touched[at] & ~claimed[at];
    free(claimed);
    return mistake ? mistake : missed && !footprint->unknown ? "a byte was touched outside all regions" : NULL;
}

static inline enum expectation verdict_on(const struct kernel_footprint *footprint) {
    enum kernel_extent worst = EXTENT_TIGHT;
    ARRAY_EACH (access, footprint->accesses)
        worst = access->extent > worst ? access->extent : worst;
    static const enum expectation VERDICTS[] = {EXPECT_TIGHT, EXPECT_BOUNDED, EXPECT_OPEN};
    return footprint->unknown ? EXPECT_UNKNOWN : VERDICTS[worst];
}

static inline void print_launch(const char *kernel, const char *build, const struct kernel_launch *launch,
                                struct kernel_footprint *footprint) {
    ARRAY_EACH (access, footprint->accesses) {
        uint64_t offset = access->region.start - (uintptr_t)recording.memory;
        access->region.start = FAKE_POINTER(offset / BUFFER_SIZE) + offset % BUFFER_SIZE - CASE_REACH;
    }
    char *text = footprint_text(footprint);
    print_message("%s (%s) <<<%ux%ux%u, %ux%ux%u>>>: %s\n", kernel, build, launch->grid[0], launch->grid[1],
                  launch->grid[2], launch->block[0], launch->block[1], launch->block[2], text);
    free(text);
}
