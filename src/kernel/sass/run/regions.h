// Joins many small regions into few with the very same bytes.
#pragma once

#include "base/array.h"
#include "base/region.h"

typedef ARRAY(struct region) region_list;

// Repeats a normalised region. Returns false, and leaves it alone, if a region cannot hold that.
bool region_add_step(struct region *region, struct region_step step);

// Regions of one shape at even distances. A zeroed run is empty.
struct region_run {
    struct region first;
    struct region_step step;
};

// Returns false if the region does not continue the run, which then ends into `list` and starts afresh.
bool region_run_add(struct region_run *run, const struct region *region, region_list *list);
void region_run_end(struct region_run *run, region_list *list);

void regions_gather(region_list *list);
