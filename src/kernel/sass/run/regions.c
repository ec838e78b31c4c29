#include "kernel/sass/run/regions.h"

enum { FEW_REGIONS = 4, PAINTED_ROWS_MAX = 1 << 22, PAINTED_CELLS_MAX = 1 << 26, COVERS_MAX = 64 };

bool region_add_step(struct region *region, struct region_step step) {
    struct region grown = *region;
    if (step.count < 2 || !step.stride)
        return true;
    if (region_is_contiguous(region) && step.stride <= region->width && step.count <= UINT32_MAX &&
        region->width <= UINT32_MAX && region->start < 1ULL << 62) {
        region->width += step.stride * (step.count - 1);
        return true;
    }
    if (grown.steps[REGION_STEPS - 1].count)
        return false;
    grown.steps[REGION_STEPS - 1] = step;
    if (!region_normalise(&grown))
        return false;
    *region = grown;
    return true;
}

static bool have_same_steps(const struct region *a, const struct region *b) {
    return memcmp(a->steps, b->steps, sizeof a->steps) == 0;
}

void region_run_end(struct region_run *run, region_list *list) {
    struct region region = run->first;
    if (run->step.count && region_add_step(&region, run->step))
        ARRAY_PUSH(*list, region);
    else
        for (uint64_t i = 0; i < run->step.count; i++, region.start += run->step.stride)
            ARRAY_PUSH(*list, region);
    run->step.count = 0;
}

bool region_run_add(struct region_run *run, const struct region *region, region_list *list) {
    uint64_t distance = region->start - run->first.start;
    if (run->step.count && region->width == run->first.width && have_same_steps(region, &run->first)) {
        if (!distance || distance == run->step.stride * (run->step.count - 1))
            return true;
        if (run->step.count == 1 && (int64_t)distance > 0)
            run->step.stride = distance;
        if (distance == run->step.stride * run->step.count) {
            run->step.count++;
            return true;
        }
    }
    region_run_end(run, list);
    *run = (struct region_run){*region, {0, 1}};
    return false;
}

static int order_of(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_steps_and_start(const void *one, const void *other) {
    const struct region *a = one, *b = other;
    int steps = memcmp(a->steps, b->steps, sizeof a->steps);
    return steps ? steps : order_of(a->start, b->start);
}

static int by_shape_and_start(const void *one, const void *other) {
    const struct region *a = one, *b = other;
    return a->width != b->width ? order_of(a->width, b->width) : by_steps_and_start(a, b);
}

// Regions with the same steps are one if their first rows touch. Plain ranges come first, and may cover the others.
static void join_rows(region_list *list) {
    size_t kept = 0, ranges = 0;
    qsort(list->items, list->count, sizeof *list->items, by_steps_and_start);
    ARRAY_EACH (region, *list) {
        struct region *last = kept ? &list->items[kept - 1] : NULL;
        bool covered = false;
        for (size_t i = 0; i < ranges && ranges <= COVERS_MAX && !covered; i++)
            covered = region_covers(&list->items[i], region);
        if (covered)
            continue;
        if (last && have_same_steps(last, region) && region->start <= last->start + last->width) {
            uint64_t width = region->start + region->width - last->start;
            last->width = width > last->width ? width : last->width;
        } else {
            ranges += region_is_contiguous(region);
            list->items[kept++] = *region;
        }
    }
    list->count = kept;
    ARRAY_EACH (region, *list)
        region_normalise(region);
}

static void join_runs(region_list *list) {
    region_list joined = {0};
    struct region_run run = {0};
    qsort(list->items, list->count, sizeof *list->items, by_shape_and_start);
    ARRAY_EACH (region, *list)
        region_run_add(&run, region, &joined);
    region_run_end(&run, &joined);
    ARRAY_FREE(*list);
    *list = joined;
}

static void join_all(region_list *list) {
    for (size_t before = SIZE_MAX; list->count > 1 && list->count < before;) {
        before = list->count;
        join_rows(list);
        if (list->count == before)
            join_runs(list);
    }
}

// A bit for each cell of 2^shift bytes.
struct canvas {
    uint64_t start, cells;
    unsigned shift;
    uint64_t *bits;
};

static bool fit_canvas(const region_list *list, struct canvas *canvas) {
    uint64_t end = 0, alignment = 0, rows = 0;
    canvas->start = UINT64_MAX;
    ARRAY_EACH (piece, *list) {
        double own_rows = 1;
        canvas->start = piece->start < canvas->start ? piece->start : canvas->start;
        end = region_end(piece) > end ? region_end(piece) : end;
        alignment |= piece->start | piece->width;
        for (int i = 0; i < REGION_STEPS && piece->steps[i].count; i++) {
            alignment |= piece->steps[i].stride;
            own_rows *= (double)piece->steps[i].count;
        }
        uint64_t row_cost = 1 + piece->width / 512;
        own_rows *= (double)row_cost;
        if (own_rows > PAINTED_ROWS_MAX || (rows += (uint64_t)own_rows) > PAINTED_ROWS_MAX)
            return false;
    }
    canvas->shift = (unsigned)__builtin_ctzll(alignment | 1ULL << 32);
    canvas->cells = (end - canvas->start) >> canvas->shift;
    return canvas->cells <= PAINTED_CELLS_MAX;
}

static void paint(struct canvas *canvas, const struct region *region, uint64_t start, int step) {
    if (step >= 0) {
        uint64_t i = 0;
        do
            paint(canvas, region, start + i * region->steps[step].stride, step - 1);
        while (++i < region->steps[step].count);
        return;
    }
    uint64_t cell = (start - canvas->start) >> canvas->shift, end = cell + (region->width >> canvas->shift);
    for (uint64_t next; cell < end; cell = next) {
        next = (cell | 63) + 1 < end ? (cell | 63) + 1 : end;
        canvas->bits[cell / 64] |= UINT64_MAX >> (64 - (next - cell)) << cell % 64;
    }
}

// The first cell from there on that is painted, or that is not; or the count.
static uint64_t next_cell(const struct canvas *canvas, uint64_t cell, bool painted) {
    for (; cell < canvas->cells; cell = (cell | 63) + 1) {
        uint64_t word = (painted ? canvas->bits[cell / 64] : ~canvas->bits[cell / 64]) >> cell % 64;
        if (word)
            return cell + (uint64_t)__builtin_ctzll(word);
    }
    return canvas->cells;
}

// Pieces that were cut at odd places show their pattern again when they are laid side by side. Gives none if they
// are too many, or show none.
static region_list repaint(const region_list *list) {
    region_list painted = {0};
    struct region_run run = {0};
    struct canvas canvas;
    if (!fit_canvas(list, &canvas))
        return painted;
    canvas.bits = alloc_zeroed((canvas.cells / 64 + 1) * sizeof *canvas.bits);
    ARRAY_EACH (region, *list)
        paint(&canvas, region, region->start, region_is_contiguous(region) ? -1 : REGION_STEPS - 1);
    for (uint64_t cell = 0, end; (cell = next_cell(&canvas, cell, true)) < canvas.cells; cell = end) {
        end = next_cell(&canvas, cell, false);
        struct region row = region_of_range(canvas.start + (cell << canvas.shift), (end - cell) << canvas.shift);
        region_run_add(&run, &row, &painted);
        if (painted.count > PAINTED_ROWS_MAX / 64) {
            painted.count = run.step.count = 0;
            break;
        }
    }
    region_run_end(&run, &painted);
    free(canvas.bits);
    join_all(&painted);
    return painted;
}

void regions_gather(region_list *list) {
    size_t kept = 0;
    ARRAY_EACH (region, *list)
        if (region_normalise(region))
            list->items[kept++] = *region;
    list->count = kept;
    join_all(list);
    region_list painted = list->count > FEW_REGIONS ? repaint(list) : (region_list){0};
    if (painted.count && painted.count < list->count) {
        ARRAY_FREE(*list);
        *list = painted;
    } else {
        ARRAY_FREE(painted);
    }
}
