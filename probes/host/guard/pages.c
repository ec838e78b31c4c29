#include "host/guard/pages.h"

#include <stdatomic.h>
#include <string.h>

#include "host/guard/blind_spots.h"

enum { WATCH_LIMIT = 1024, OPENING_LIMIT = 512 };

// Static, so that they can never lie on a guarded page.
static struct watch watches[WATCH_LIMIT];
static _Atomic size_t watch_count;
static struct opening {
    struct span pages;
    uintptr_t owner;
} openings[OPENING_LIMIT];
static _Atomic size_t opening_count;
static atomic_bool open_for_driver;

size_t pages_watch_count(void) {
    return atomic_load_explicit(&watch_count, memory_order_relaxed);
}

struct watch *pages_watch(size_t index) {
    return &watches[index];
}

static enum level watch_level(const struct watch *watch) {
    return watch->use.mode == ACCESS_READ ? LEVEL_READ_ONLY : LEVEL_CLOSED;
}

bool watch_protects(const struct watch *watch, uintptr_t address) {
    for (size_t i = 0; i < WATCH_HOLES; i++)
        if (span_holds(watch->holes[i], address))
            return false;
    return span_holds(watch->parts[0], address) || span_holds(watch->parts[1], address);
}

bool watch_conflicts(const struct watch *watch, const struct region *region, enum access_mode mode) {
    return access_modes_conflict(watch->use.mode, mode) &&
           region_overlap(&watch->use.region, region, NULL) != OVERLAP_NONE;
}

// Shortens `run` until it lies wholly inside or outside `span`, and says which.
static bool clip_run(struct span *run, struct span span) {
    if (!spans_meet(*run, span))
        return false;
    bool inside = span.start <= run->start;
    run->end = !inside ? span.start : span.end < run->end ? span.end : run->end;
    return inside;
}

static bool run_is_open(struct span *run) {
    bool open = false;
    for (size_t i = 0; i < opening_count; i++)
        open |= clip_run(run, openings[i].pages);
    return open;
}

static bool run_is_given_up(struct span *run, const struct watch *watch) {
    bool given_up = false;
    for (size_t i = 0; watch->trimmed && i < WATCH_HOLES; i++)
        given_up |= clip_run(run, watch->holes[i]);
    return given_up;
}

static struct protection run_protection(struct span *run) {
    struct protection protection = {LEVEL_OPEN, false};
    for (size_t i = 0, count = pages_watch_count(); i < count; i++) {
        for (size_t part = 0; part < WATCH_PARTS; part++) {
            if (clip_run(run, watches[i].parts[part]) && !run_is_given_up(run, &watches[i]) &&
                watch_level(&watches[i]) > protection.level)
                protection = (struct protection){watch_level(&watches[i]), watches[i].keyed};
        }
    }
    return protection;
}

// Visits the runs of `pages` that no opening covers, with the protection that the watches ask for there.
#define EACH_RUN(run, wanted, pages)                                                                    \
    for (struct span run = (pages); !span_is_empty(run); (run) = (struct span){(run).end, (pages).end}) \
        if (!run_is_open(&(run)) && ((wanted) = run_protection(&(run)), true))

enum level pages_level(uintptr_t address) {
    struct span run = span_of_bytes(address, 1);
    return run_is_open(&run) ? LEVEL_OPEN : run_protection(&run).level;
}

struct watch *pages_add_watch(struct watch watch) {
    if (watch_count == WATCH_LIMIT) {
        blind_spots_count(BLIND_TOO_MANY);
        return NULL;
    }
    watches[watch_count] = watch;
    return &watches[watch_count++];
}

static void relax(const struct watch *watch, struct span pages) {
    struct protection wanted;
    EACH_RUN(run, wanted, pages) {
        if (wanted.level < watch_level(watch))
            protection_set(run, (struct protection){wanted.level, watch->keyed});
    }
}

void pages_assign(struct watch *watch, size_t part, struct span pages) {
    struct span old = watch->parts[part];
    struct protection wanted;
    protection_note_relaxing(span_is_empty(old) ? pages : old, watch->keyed);
    EACH_RUN(run, wanted, pages) {
        if (wanted.level < watch_level(watch))
            protection_set(run, (struct protection){watch_level(watch), watch->keyed});
    }
    watch->parts[part] = pages;
    relax(watch, old);
    protection_note_relaxing((struct span){0}, false);
}

void pages_disarm(struct watch *watch) {
    for (size_t part = 0; part < WATCH_PARTS; part++)
        pages_assign(watch, part, (struct span){0});
    memset(watch->holes, 0, sizeof watch->holes);
    watch->trimmed = true;
}

void pages_remove_watch(struct watch *watch) {
    pages_disarm(watch);
    *watch = watches[watch_count - 1];
    watch_count--;
}

static void lift(struct span pages) {
    struct protection wanted;
    EACH_RUN(run, wanted, pages) {
        if (wanted.level != LEVEL_OPEN)
            protection_set(run, (struct protection){LEVEL_OPEN, wanted.keyed});
    }
}

static uintptr_t distance(struct span a, struct span b) {
    struct span between = span_common(a, b);
    return between.start > between.end ? between.start - between.end : 0;
}

// One that the page touches, or else a free one, or else the nearest.
static struct span *hole_for(struct watch *watch, struct span page) {
    struct span *nearest = watch->holes, *free_one = NULL;
    for (struct span *hole = watch->holes; hole < watch->holes + WATCH_HOLES; hole++) {
        if (span_is_empty(*hole))
            free_one = free_one ? free_one : hole;
        else if (distance(*hole, page) < distance(*nearest, page))
            nearest = hole;
    }
    return free_one && (span_is_empty(*nearest) || distance(*nearest, page)) ? free_one : nearest;
}

// A hole grows by a share of its size, so that a sweep over any buffer takes few faults and overshoots little.
void pages_give_up(struct watch *watch, uintptr_t address) {
    enum { GROWTH_SHARE = 8 };
    struct span lost = span_of_bytes(page_of(address), page_bytes()), *hole = hole_for(watch, lost);
    uintptr_t ahead = page_of((hole->end - hole->start) / GROWTH_SHARE);
    if (lost.start == hole->end)
        lost.end += ahead;
    else if (lost.end == hole->start && lost.start > ahead)
        lost.start -= ahead;
    *hole = span_is_empty(*hole) ? lost : span_hull(*hole, lost);
    watch->trimmed = true;
    for (size_t part = 0; part < WATCH_PARTS; part++)
        relax(watch, span_common(*hole, watch->parts[part]));
}

static struct opening *nearest_opening(struct span pages, uintptr_t owner) {
    struct opening *nearest = NULL;
    for (struct opening *opening = openings; opening < openings + opening_count; opening++)
        if ((!owner || opening->owner == owner) &&
            (!nearest || distance(opening->pages, pages) < distance(nearest->pages, pages)))
            nearest = opening;
    return nearest;
}

// Opening cannot fail: when the table is full, a neighbour grows to cover the pages and stays for good.
void pages_open(struct span pages, uintptr_t owner) {
    struct opening *neighbour = nearest_opening(pages, owner);
    if (neighbour && distance(neighbour->pages, pages) > 0)
        neighbour = NULL;
    if (!neighbour && opening_count == OPENING_LIMIT) {
        blind_spots_count(BLIND_TOO_MANY);
        neighbour = nearest_opening(pages, 0);
        owner = OWNER_LASTING;
    }
    if (neighbour)
        pages = span_hull(neighbour->pages, pages);
    lift(pages);
    *(neighbour ? neighbour : &openings[opening_count++]) = (struct opening){pages, owner};
    if (owner == OWNER_DRIVER)
        open_for_driver = true;
}

void pages_close(uintptr_t owner) {
    for (size_t i = opening_count; i-- > 0;) {
        if (openings[i].owner != owner)
            continue;
        struct span pages = openings[i].pages;
        struct protection wanted;
        openings[i] = openings[--opening_count];
        EACH_RUN(run, wanted, pages) {
            if (wanted.level != LEVEL_OPEN)
                protection_set(run, wanted);
        }
    }
    if (owner == OWNER_DRIVER)
        open_for_driver = false;
}

bool pages_have_openings(void) {
    return opening_count;
}

bool pages_open_for_driver(void) {
    return atomic_load_explicit(&open_for_driver, memory_order_relaxed);
}

void pages_forget_openings(struct span pages) {
    for (size_t i = opening_count; i-- > 0 && !span_is_empty(pages);) {
        struct span *open = &openings[i].pages;
        if (span_holds(pages, open->start))
            open->start = pages.end;
        else if (span_holds(pages, open->end - 1))
            open->end = pages.start;
        if (span_is_empty(*open))
            openings[i] = openings[--opening_count];
    }
}

void pages_clear_in_child(void) {
    for (size_t i = 0; i < watch_count; i++)
        for (size_t part = 0; part < WATCH_PARTS; part++)
            lift(watches[i].parts[part]);
    protection_finish_in_child();
    watch_count = 0;
    opening_count = 0;
}
