// Runs of bytes arrive in rising order. Runs of one width at one distance become a row, like rows become a plane, and
// so on. Each level keeps a few shapes open at once, since a struct's fields take turns.
#include "measure/folding.h"

#include <string.h>

enum { OPEN_SHAPES = 8, BOUND_GAP_MAX = 1 << 20 };

struct folder {
    struct folded *folded;
    uint32_t tag, mode;
    struct region run;
    struct region open[REGION_STEPS][OPEN_SHAPES];
    unsigned evictions;
    size_t exact, bounds;
};

static void add_operand(struct folder *folder, struct region region, uint32_t flags) {
    bool copied = folder->mode == MODE_OF_ASYNC_COPY;
    ARRAY_PUSH(folder->folded->operands,
               (struct operand_item){region, .mode = copied ? ACCESS_READ : (uint16_t)folder->mode,
                                     .flags = flags | (copied ? OPERAND_COPIED_ASYNC : 0)});
    ARRAY_PUSH(folder->folded->tags, folder->tag);
}

static void add_to_bounds(struct folder *folder, uint64_t start, uint64_t end) {
    struct region *last = &folder->folded->operands.items[folder->folded->operands.count - 1].region;
    uint64_t last_end = region_end(last);
    bool near = start <= last_end + BOUND_GAP_MAX && last->start <= end + BOUND_GAP_MAX;
    if (!folder->bounds || (!near && folder->bounds < BOUNDS_MAX)) {
        folder->bounds++;
        add_operand(folder, region_of_range(start, end - start), OPERAND_SCATTERED);
        return;
    }
    last->start = start < last->start ? start : last->start;
    last->width = (end > last_end ? end : last_end) - last->start;
}

// Any two things of one shape make a pair, mostly by chance, so a pair is told as its halves.
static void emit(struct folder *folder, struct region region) {
    for (size_t level = REGION_STEPS; level-- > 0 && region.steps[level].count <= 2;) {
        if (region.steps[level].count == 2) {
            uint64_t stride = region.steps[level].stride;
            region.steps[level] = (struct region_step){0};
            emit(folder, region);
            region.start += stride;
        }
    }
    region_normalise(&region);
    if (folder->exact++ < EXACT_REGIONS_MAX)
        add_operand(folder, region, 0);
    else
        add_to_bounds(folder, region.start, region_end(&region));
}

static bool same_shape(const struct region *a, const struct region *b, size_t level) {
    return a->width == b->width && (!level || memcmp(a->steps, b->steps, level * sizeof *a->steps) == 0);
}

static void fold(struct folder *folder, size_t level, const struct region *next) {
    if (level == REGION_STEPS) {
        emit(folder, *next);
        return;
    }
    struct region *open = folder->open[level], *end = open + OPEN_SHAPES;
    while (open < end && open->width && !same_shape(open, next, level))
        open++;
    if (open == end) {
        open = &folder->open[level][folder->evictions++ % OPEN_SHAPES];
    } else if (open->width && next->start > open->start) {
        struct region_step *step = &open->steps[level];
        if (!step->count)
            *step = (struct region_step){next->start - open->start, 1};
        if (next->start == open->start + step->stride * step->count) {
            step->count++;
            return;
        }
    }
    if (open->width)
        fold(folder, level + 1, open);
    *open = *next;
}

static void add_run(struct folder *folder, uint64_t start, uint64_t width) {
    if (folder->run.start + folder->run.width != start) {
        if (folder->run.width)
            fold(folder, 0, &folder->run);
        folder->run.start = start;
        folder->run.width = 0;
    }
    folder->run.width += width;
}

static void finish(struct folder *folder) {
    if (folder->run.width)
        fold(folder, 0, &folder->run);
    for (size_t level = 0; level < REGION_STEPS; level++)
        for (size_t i = 0; i < OPEN_SHAPES && folder->open[level][i].width; i++)
            fold(folder, level + 1, &folder->open[level][i]);
}

static void add_page(struct folder *folder, const struct harvested_page *page) {
    unsigned shift = page->key >> KEY_CLASS_SHIFT & ((1 << CLASS_MODE_SHIFT) - 1);
    uint64_t base = (page->key & ((1ULL << KEY_CLASS_SHIFT) - 1)) << PAGE_SHIFT;
    if (page->end) {
        add_run(folder, (base + page->first) << shift, (uint64_t)(page->end - page->first) << shift);
        return;
    }
    for (uint64_t bit = 0, word; bit < PAGE_BITS; bit += 64) {
        memcpy(&word, (const char *)(page + 1) + bit / 8, sizeof word);
        while (word) {
            uint64_t carried = word + (word & -word);
            uint64_t first = (uint64_t)__builtin_ctzll(word), end = carried ? (uint64_t)__builtin_ctzll(carried) : 64;
            add_run(folder, (base + bit + first) << shift, (end - first) << shift);
            word &= carried;
        }
    }
}

struct sorted_page {
    uint64_t key;
    const struct harvested_page *page;
};

static int compare_pages(const void *a, const void *b) {
    uint64_t first = ((const struct sorted_page *)a)->key, second = ((const struct sorted_page *)b)->key;
    return (first > second) - (first < second);
}

void fold_pages(const struct harvested_page *entries, size_t count, struct folded *folded) {
    ARRAY(struct sorted_page) pages = {0};
    folded->operands.count = folded->tags.count = 0;
    for (size_t at = 0, size; at < count; at += size) {
        size = entries[at].end ? 1 : 1 + ENTRIES_OF_BITS;
        if (at + size <= count)
            ARRAY_PUSH(pages, (struct sorted_page){entries[at].key, &entries[at]});
    }
    if (pages.count)
        qsort(pages.items, pages.count, sizeof *pages.items, compare_pages);
    for (size_t at = 0; at < pages.count;) {
        uint64_t key = pages.items[at].key;
        struct folder folder = {folded, (uint32_t)(key >> KEY_TAG_SHIFT),
                                .mode = (uint32_t)(key >> KEY_CLASS_SHIFT >> CLASS_MODE_SHIFT & 3) - 1};
        for (; at < pages.count && pages.items[at].key >> KEY_CLASS_SHIFT == key >> KEY_CLASS_SHIFT; at++)
            add_page(&folder, pages.items[at].page);
        finish(&folder);
    }
    ARRAY_FREE(pages);
}
