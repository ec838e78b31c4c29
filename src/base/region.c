#include "base/region.h"

#include <stddef.h>
#include <string.h>

enum { SEARCH_BUDGET = 1 << 14 };

typedef __int128 wide;

static size_t sorted_steps(const struct region *region, struct region_step *steps) {
    size_t count = 0;
    for (size_t i = 0; i < REGION_STEPS; i++) {
        struct region_step step = region->steps[i];
        if (step.count < 2 || step.stride == 0)
            continue;
        size_t at = count++;
        for (; at > 0 && steps[at - 1].stride > step.stride; at--)
            steps[at] = steps[at - 1];
        steps[at] = step;
    }
    return count;
}

static bool fits_address_space(const struct region *region, const struct region_step *steps, size_t count) {
    uint64_t end, reach;
    bool overflow = __builtin_add_overflow(region->start, region->width, &end);
    for (size_t i = 0; i < count; i++)
        overflow |= __builtin_mul_overflow(steps[i].stride, steps[i].count - 1, &reach) ||
                    __builtin_add_overflow(end, reach, &end);
    return !overflow;
}

bool region_normalise(struct region *region) {
    struct region_step steps[REGION_STEPS];
    size_t count = sorted_steps(region, steps), kept = 0;
    bool fits = fits_address_space(region, steps, count);
    memset(region->steps, 0, sizeof region->steps);
    if (!fits)
        region->width = 0;
    for (size_t i = 0; i < count && region->width; i++) {
        struct region_step step = steps[i], *inner = kept ? &region->steps[kept - 1] : NULL;
        if (!inner && step.stride <= region->width)
            region->width += step.stride * (step.count - 1);
        else if (inner && step.stride % inner->stride == 0 && step.stride / inner->stride <= inner->count)
            inner->count += step.stride / inner->stride * (step.count - 1);
        else
            region->steps[kept++] = step;
    }
    return fits;
}

uint64_t region_byte_count(const struct region *region) {
    uint64_t bytes = region->width, span = region_end(region) - region->start;
    for (size_t i = 0; i < REGION_STEPS && region->steps[i].count; i++)
        if (__builtin_mul_overflow(bytes, region->steps[i].count, &bytes))
            return span;
    return bytes < span ? bytes : span;
}

// Two regions share a byte when some sum of (a's index - b's index) * stride, over the strides of both, lands in a
// window as wide as their two widths. The search fixes the largest stride first and prunes by range and divisor.
struct term {
    uint64_t stride;
    uint64_t divisor;           // of this stride and all smaller ones
    wide least, most;           // bounds of the index difference
    wide rest_least, rest_most; // bounds of what the smaller strides can add
};

struct search {
    struct term terms[2 * REGION_STEPS];
    size_t count;
    int budget;
    wide sum, sum_in_a; // of the solution
};

static void add_terms(struct search *search, const struct region *region, bool is_a) {
    for (size_t i = 0; i < REGION_STEPS && region->steps[i].count; i++) {
        struct region_step step = region->steps[i];
        size_t at = 0;
        while (at < search->count && search->terms[at].stride < step.stride)
            at++;
        struct term *term = &search->terms[at];
        if (at == search->count || term->stride != step.stride) {
            memmove(term + 1, term, (search->count++ - at) * sizeof *term);
            *term = (struct term){.stride = step.stride};
        }
        if (is_a)
            term->most += step.count - 1;
        else
            term->least -= step.count - 1;
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static wide floor_divide(wide value, uint64_t divisor) {
    return value >= 0 ? value / divisor : -((-value + divisor - 1) / divisor);
}

static bool solve(struct search *search, size_t count, wide low, wide high) {
    if (count == 0)
        return low <= 0 && high >= 0;
    const struct term *term = &search->terms[count - 1];
    if (floor_divide(high, term->divisor) * term->divisor < low)
        return false;
    wide first = -floor_divide(term->rest_most - low, term->stride);
    wide last = floor_divide(high - term->rest_least, term->stride);
    for (wide k = first > term->least ? first : term->least; k <= last && k <= term->most; k++) {
        wide part = k * term->stride;
        if (--search->budget < 0)
            return false;
        if (solve(search, count - 1, low - part, high - part)) {
            search->sum += part;
            search->sum_in_a += k > 0 ? part : 0;
            return true;
        }
    }
    return false;
}

__attribute__((noinline)) static enum overlap strided_overlap(const struct region *a, const struct region *b,
                                                              uint64_t *shared) {
    struct search search = {.budget = SEARCH_BUDGET};
    add_terms(&search, a, true);
    add_terms(&search, b, false);
    search.terms[0].divisor = search.terms[0].stride;
    for (size_t i = 1; i < search.count; i++) {
        struct term *term = &search.terms[i], *smaller = term - 1;
        term->divisor = common_divisor(term->stride, smaller->divisor);
        term->rest_least = smaller->rest_least + smaller->least * smaller->stride;
        term->rest_most = smaller->rest_most + smaller->most * smaller->stride;
    }
    wide distance = (wide)b->start - a->start;
    if (!solve(&search, search.count, distance - a->width + 1, distance + b->width - 1))
        return search.budget < 0 ? OVERLAP_UNDECIDED : OVERLAP_NONE;
    if (shared)
        *shared = (uint64_t)(a->start + search.sum_in_a + (distance > search.sum ? distance - search.sum : 0));
    return OVERLAP_CERTAIN;
}

enum overlap region_overlap(const struct region *a, const struct region *b, uint64_t *shared) {
    if (!a->width || !b->width || a->start >= region_end(b) || b->start >= region_end(a))
        return OVERLAP_NONE;
    if (shared)
        *shared = a->start > b->start ? a->start : b->start;
    return region_is_contiguous(a) && region_is_contiguous(b) ? OVERLAP_CERTAIN : strided_overlap(a, b, shared);
}

bool region_covers(const struct region *outer, const struct region *inner) {
    if (inner->start < outer->start || region_end(inner) > region_end(outer))
        return false;
    return region_is_contiguous(outer) || memcmp(outer->steps, inner->steps, sizeof outer->steps) == 0;
}
