#include "live/bounds.h"

#include <string.h>

enum { NO_ARGUMENT = -1 };

struct gathering {
    struct launch_bounds bounds;
    int arguments[BOUNDS_MAX]; // of each item
};

// The ranges of one argument and direction become one.
static void gather(struct gathering *all, struct launch_bound bound, int argument) {
    for (size_t i = 0; i < all->bounds.count; i++) {
        struct launch_bound *known = &all->bounds.items[i];
        if (known->start == bound.start && known->end == bound.end && known->writes == bound.writes)
            return;
        if (argument != NO_ARGUMENT && all->arguments[i] == argument && known->writes == bound.writes) {
            known->start = bound.start < known->start ? bound.start : known->start;
            known->end = bound.end > known->end ? bound.end : known->end;
            return;
        }
    }
    if (all->bounds.count == BOUNDS_MAX) {
        all->bounds.verdict = BOUNDS_UNKNOWN;
        return;
    }
    all->arguments[all->bounds.count] = argument;
    all->bounds.items[all->bounds.count++] = bound;
}

struct launch_bounds bounds_of_launch(struct kernel_summary *summary, const struct bounds_query_record *query) {
    struct kernel_launch launch = {.arguments = RECORD_ITEMS(query), .arguments_size = query->count};
    struct kernel_footprint footprint = {0};
    memcpy(launch.grid, query->grid, sizeof launch.grid);
    memcpy(launch.block, query->block, sizeof launch.block);
    kernel_evaluate(summary, &launch, &footprint);
    struct gathering all = {.bounds.verdict =
                                footprint.unknown || footprint.descriptors.count ? BOUNDS_UNKNOWN : BOUNDS_KNOWN};
    ARRAY_EACH (access, footprint.accesses) {
        struct launch_bound bound = {access->region.start, region_end(&access->region), access->mode != ACCESS_READ};
        if (access->variable)
            continue;
        if (access->extent == EXTENT_OPEN)
            gather(&all, (struct launch_bound){bound.start, bound.start, true}, NO_ARGUMENT);
        else if (bound.start < bound.end)
            gather(&all, bound, access->argument);
    }
    kernel_footprint_free(&footprint);
    return all.bounds;
}
