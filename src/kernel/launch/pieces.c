#include "kernel/launch/pieces.h"

#include <string.h>

enum {
    MOST_COPIES = 16, // of a region, in place of a step that does not fit
    NEIGHBOURS = 48,  // how far to look for a piece to merge with
    MOST_ALIKE = 32,  // beyond this many, pieces of one kind give way to their bounds
    KEPT_ALIKE = 4,
    MOST_ROUNDS = 8,
};

struct deep_region {
    uint64_t start, width;
    struct region_step steps[AXES];
    unsigned count;
};

// As region_normalise, for more steps than a region has.
static void deep_region_fold(struct deep_region *deep) {
    unsigned kept = 0;
    for (unsigned i = 0; i < deep->count; i++) {
        struct region_step step = deep->steps[i];
        if (!kept && step.stride <= deep->width) {
            deep->width += step.stride * (step.count - 1);
            continue;
        }
        struct region_step *inner = deep->steps;
        while (inner < deep->steps + kept &&
               (step.stride % inner->stride || step.stride / inner->stride > inner->count))
            inner++;
        if (inner < deep->steps + kept)
            inner->count += step.stride / inner->stride * (step.count - 1);
        else
            deep->steps[kept++] = step;
    }
    deep->count = kept;
}

static void deep_region_insert(struct deep_region *deep, struct region_step step) {
    unsigned at = deep->count++;
    for (; at && deep->steps[at - 1].stride > step.stride; at--)
        deep->steps[at] = deep->steps[at - 1];
    deep->steps[at] = step;
}

bool pieces_add(piece_list *pieces, struct piece pattern, const struct box *box, const struct value *address,
                uint64_t size) {
    struct range range = value_range(box, address);
    if (range.low < 0 || range.high + size > INT64_MAX)
        return false;
    struct deep_region deep = {.start = (uint64_t)range.low, .width = size + (uint64_t)address->slack};
    for (unsigned i = 0; i < box->axis_count; i++)
        if (address->factors[i])
            deep_region_insert(&deep,
                               (struct region_step){(uint64_t)wide_magnitude(address->factors[i]), box->axes[i].count});
    deep_region_fold(&deep);
    struct region_step copies = {0, 1};
    if (deep.count == REGION_STEPS + 1 && deep.steps[REGION_STEPS].count <= MOST_COPIES)
        copies = deep.steps[--deep.count];
    while (deep.count > REGION_STEPS) {
        pattern.access.extent = EXTENT_BOUNDED;
        deep.width = deep.width > deep.steps[0].stride ? deep.width : deep.steps[0].stride;
        deep_region_fold(&deep);
    }
    struct region *region = &pattern.access.region;
    *region = region_of_range(deep.start, deep.width);
    memcpy(region->steps, deep.steps, deep.count * sizeof *region->steps);
    region_normalise(region);
    for (uint64_t i = 0; i < copies.count; i++, region->start += copies.stride)
        ARRAY_PUSH(*pieces, pattern);
    return true;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static unsigned flags_of(const struct kernel_access *access) {
    return access->scope << 5 | access->mode << 3 | access->signals << 2 | access->polls << 1 |
           access->before_dependency_wait;
}

// Pieces of one kind differ at most in extent and region.
static int compare_kinds(const struct piece *a, const struct piece *b) {
    const struct kernel_access *left = &a->access, *right = &b->access;
    int order;
    if ((order = COMPARE(a->origin, b->origin)) || (order = COMPARE(flags_of(left), flags_of(right))) ||
        (order = COMPARE(left->line, right->line)) || left->file == right->file)
        return order;
    return strcmp(left->file ? left->file : "", right->file ? right->file : "");
}

static int compare_pieces(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    int order;
    if ((order = compare_kinds(a, b)) || (order = COMPARE(a->access.extent, b->access.extent)) ||
        (order = COMPARE(a->access.region.start, b->access.region.start)))
        return order;
    return memcmp(&a->access.region, &b->access.region, sizeof a->access.region);
}

static bool same_steps(const struct region *a, const struct region *b) {
    return memcmp(a->steps, b->steps, sizeof a->steps) == 0;
}

// Takes out the step with this stride, and returns its count: 1 if there is none.
static uint64_t remove_step(struct region *region, uint64_t stride) {
    for (size_t i = 0; i < REGION_STEPS; i++) {
        uint64_t count = region->steps[i].count;
        if (count && region->steps[i].stride == stride) {
            memmove(&region->steps[i], &region->steps[i + 1], (REGION_STEPS - 1 - i) * sizeof *region->steps);
            region->steps[REGION_STEPS - 1] = (struct region_step){0};
            return count;
        }
    }
    return 1;
}

// Whether `b` is more rows of `a` at this stride. If so, `a` takes them.
static bool append_rows(struct region *a, struct region b, uint64_t stride) {
    uint64_t distance = b.start - a->start;
    if (!stride || distance % stride)
        return false;
    struct region row = *a;
    uint64_t rows = remove_step(&row, stride), end = distance / stride + remove_step(&b, stride);
    if (distance / stride > rows || !same_steps(&row, &b) || row.steps[REGION_STEPS - 1].count)
        return false;
    row.steps[REGION_STEPS - 1] = (struct region_step){stride, end > rows ? end : rows};
    region_normalise(&row);
    *a = row;
    return true;
}

// Where `b` fills the holes between the rows of `a`, as the threads of a grid-stride loop that stop a turn early do.
static bool fill_holes(struct region *a, struct region b) {
    struct region row = *a;
    uint64_t stride = a->steps[0].stride, rows = remove_step(&row, stride);
    if (b.start != a->start + a->width || a->width + b.width != stride || remove_step(&b, stride) + 1 != rows ||
        !same_steps(&row, &b))
        return false;
    row.width += stride * (rows - 1);
    region_normalise(&row);
    *a = row;
    return true;
}

// The same, where the rows are groups of rows with a finer stride, as after a loop unrolled with a remainder.
static bool fill_rows(struct region *a, struct region b, uint64_t stride) {
    struct region row = *a;
    uint64_t distance = b.start - a->start, groups = remove_step(&row, stride), fine = distance;
    if (!stride || !distance || distance >= stride || remove_step(&b, stride) + 1 != groups)
        return false;
    for (size_t i = 0; i < REGION_STEPS; i++)
        if (row.steps[i].stride * row.steps[i].count == distance)
            fine = row.steps[i].stride;
    uint64_t first = remove_step(&row, fine), second = remove_step(&b, fine);
    if (first * fine != distance || (first + second) * fine != stride || !same_steps(&row, &b))
        return false;
    row.steps[REGION_STEPS - 1] = (struct region_step){fine, (first + second) * (groups - 1) + first};
    region_normalise(&row);
    *a = row;
    return true;
}

// If their union is a region with no new step, `a` becomes that. `b` does not start before `a`.
static bool absorb(struct region *a, const struct region *b) {
    uint64_t distance = b->start - a->start;
    if (region_covers(a, b))
        return true;
    if (region_covers(b, a)) {
        *a = *b;
        return true;
    }
    if (distance <= a->width && same_steps(a, b)) {
        a->width = distance + b->width > a->width ? distance + b->width : a->width;
        region_normalise(a);
        return true;
    }
    for (size_t i = 0; i < REGION_STEPS && a->width == b->width; i++)
        if (append_rows(a, *b, a->steps[i].stride) || append_rows(a, *b, b->steps[i].stride) ||
            fill_rows(a, *b, a->steps[i].stride))
            return true;
    return fill_holes(a, *b);
}

// A run is the pieces of one kind and extent, by rising start. A merged piece is left with no width.
static bool absorb_neighbours(struct piece *run, size_t count) {
    bool merged = false;
    for (size_t i = 0; i < count; i++) {
        struct region *region = &run[i].access.region;
        for (size_t j = i + 1, misses = 0; region->width && j < count && misses < NEIGHBOURS; j++) {
            struct region *other = &run[j].access.region;
            if (other->width && absorb(region, other)) {
                other->width = 0;
                merged = true;
            } else {
                misses++;
            }
        }
    }
    return merged;
}

// Evenly spaced copies of a region, as from an unrolled loop, become one with a further step.
static bool stack_copies(struct piece *run, size_t count) {
    bool merged = false;
    for (size_t i = 0; i < count; i++) {
        struct region *region = &run[i].access.region, row = *region;
        uint64_t stride = 0;
        for (size_t j = i + 1; row.width && j < count && j < i + NEIGHBOURS; j++) {
            struct region *other = &run[j].access.region;
            if (other->width != row.width || !same_steps(other, &row))
                continue;
            stride = stride ? stride : other->start - row.start;
            if (append_rows(region, *other, stride)) {
                other->width = 0;
                merged = true;
            }
        }
    }
    return merged;
}

static void replace_with_bounds(struct piece *run, size_t count) {
    struct region *bounds = NULL;
    uint64_t end = 0;
    size_t seen = 0, kept = run->access.extent == EXTENT_TIGHT ? KEPT_ALIKE : 0;
    for (struct piece *piece = run; piece < run + count; piece++) {
        struct region *region = &piece->access.region;
        if (!region->width || seen++ < kept)
            continue;
        end = region_end(region) > end ? region_end(region) : end;
        region->width = 0;
        piece->access.extent = EXTENT_BOUNDED;
        bounds = bounds ? bounds : region;
    }
    if (bounds)
        *bounds = region_of_range(bounds->start, end - bounds->start);
}

static void merge_run(struct piece *run, size_t count) {
    if (run->access.extent == EXTENT_OPEN) { // these name a pointer, so only repeats can go
        for (size_t i = 0; i + 1 < count; i++)
            if (run[i].access.region.start == run[i + 1].access.region.start)
                run[i].access.region.width = 0;
        return;
    }
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!absorb_neighbours(run, count) && !(run->origin && stack_copies(run, count)))
            break;
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += run[i].access.region.width != 0;
    if (left > MOST_ALIKE && run->origin)
        replace_with_bounds(run, count);
}

// Bounds say nothing new where the bytes are known to be touched.
static bool is_redundant(const struct piece *first, const struct piece *piece) {
    if (piece->access.extent != EXTENT_BOUNDED)
        return false;
    for (const struct piece *other = piece; other > first && compare_kinds(--other, piece) == 0;)
        if (other->access.extent == EXTENT_TIGHT && region_covers(&other->access.region, &piece->access.region))
            return true;
    return false;
}

void pieces_merge(piece_list *pieces) {
    struct piece *items = pieces->items;
    if (pieces->count < 2)
        return;
    qsort(items, pieces->count, sizeof *items, compare_pieces);
    for (size_t first = 0, end; first < pieces->count; first = end) {
        for (end = first + 1; end < pieces->count && items[end].access.extent == items[first].access.extent &&
                              compare_kinds(&items[first], &items[end]) == 0;)
            end++;
        merge_run(&items[first], end - first);
    }
    size_t kept = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        items[kept] = items[i];
        kept += items[kept].access.region.width && !is_redundant(items, &items[kept]);
    }
    pieces->count = kept;
}
