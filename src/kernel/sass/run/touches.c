#include "kernel/sass/run/touches.h"

enum { REGION_COST = 12, REGIONS_FOR_ONE_MAX = 1 << 14 };

// A site in a loop touches regions of one shape at even distances, which are kept as one.
struct site_touches {
    size_t group; // one more than its index, or 0
    struct touch_kind kind;
    struct region_run run;
    bool polls;
};

void touches_open(struct touches *touches, size_t site_count) {
    *touches =
        (struct touches){.sites = alloc_zeroed((site_count + 1) * sizeof *touches->sites), .site_count = site_count};
}

static bool are_alike(struct touch_kind a, struct touch_kind b) {
    return a.base == b.base && a.extent == b.extent && a.before_dependency_wait == b.before_dependency_wait;
}

static size_t find_group(struct touches *touches, const struct site *site, struct touch_kind kind) {
    bool signals = site_signals(site);
    for (size_t i = touches->groups.count; i-- > 0;) {
        const struct touch_group *group = &touches->groups.items[i];
        if (are_alike(group->kind, kind) && group->mode == site->mode && group->signals == signals &&
            (!signals || group->kind.site == kind.site))
            return i;
    }
    ARRAY_PUSH(touches->groups, (struct touch_group){kind, site->mode, site->scope, .signals = signals});
    return touches->groups.count - 1;
}

static void end_run(struct touches *touches, struct site_touches *own) {
    if (own->group)
        region_run_end(&own->run, &touches->groups.items[own->group - 1].regions);
}

// Steps of one axis or more, beyond those that a region has room for, are taken one by one.
static void add_lattice(struct touches *touches, struct site_touches *own, struct region region,
                        const struct region_step *steps, size_t count, int64_t *cost) {
    while (count && region_add_step(&region, *steps))
        steps++, count--;
    if (!count) {
        *cost += region_run_add(&own->run, &region, &touches->groups.items[own->group - 1].regions) ? 1 : REGION_COST;
        return;
    }
    for (uint64_t i = 0; i < steps->count; i++, region.start += steps->stride) {
        if (*cost > (int64_t)REGIONS_FOR_ONE_MAX * REGION_COST) {
            touches->hidden |= 1U << HIDDEN_PATHS;
            return;
        }
        add_lattice(touches, own, region, steps + 1, count - 1, cost);
    }
}

int64_t touches_add(struct touches *touches, const struct site *site, struct touch_kind kind,
                    const struct affine *address, const struct thread_box *box) {
    struct site_touches *own = &touches->sites[kind.site];
    int64_t cost = 0;
    if (!own->group || !are_alike(own->kind, kind)) {
        end_run(touches, own);
        own->group = find_group(touches, site, own->kind = kind) + 1;
        cost = REGION_COST;
    }
    if (!address)
        return cost;
    struct region region = region_of_range(address->first, site->size);
    struct region_step steps[AXES];
    size_t count = 0;
    AXIS_EACH (axis, affine_axes(box, address, UINT64_MAX)) {
        bool falls = (int64_t)address->slopes[axis] < 0;
        struct region_step step = {falls ? -address->slopes[axis] : address->slopes[axis], box->counts[axis]};
        size_t at = count++;
        region.start -= falls ? step.stride * (step.count - 1) : 0;
        for (; at && steps[at - 1].stride > step.stride; at--)
            steps[at] = steps[at - 1];
        steps[at] = step;
    }
    add_lattice(touches, own, region, steps, count, &cost);
    return cost;
}

void touches_note_poll(struct touches *touches, uint32_t site) {
    touches->sites[site].polls = true;
}

void touches_note_data_loop(struct touches *touches, const struct block *block) {
    ARRAY_EACH (known, touches->data_loops)
        if (*known == block)
            return;
    ARRAY_PUSH(touches->data_loops, block);
}

bool touches_may_poll_unseen(const struct touches *touches, const struct program *program) {
    for (size_t i = 0; i < touches->site_count; i++) {
        const struct site *site = &program->sites.items[i];
        uint32_t rank = program->blocks.items[site->block].rank;
        if (!touches->sites[i].group || touches->sites[i].polls || !site_signals(site) || site->mode == ACCESS_WRITE)
            continue;
        ARRAY_EACH (loop, touches->data_loops)
            if (rank >= (*loop)->loop_start && rank < (*loop)->loop_end)
                return true;
    }
    return false;
}

// Signalling sites were kept apart only until it was known which of them poll.
static void join_signalling_groups(struct touches *touches) {
    size_t kept = 0;
    ARRAY_EACH (group, touches->groups) {
        struct touch_group *twin = touches->groups.items, *end = twin + kept;
        group->polls = group->signals && touches->sites[group->kind.site].polls;
        for (twin = group->signals ? twin : end; twin < end; twin++)
            if (twin->signals && twin->polls == group->polls && twin->mode == group->mode &&
                twin->scope == group->scope && are_alike(twin->kind, group->kind))
                break;
        if (twin == end) {
            touches->groups.items[kept++] = *group;
            continue;
        }
        ARRAY_EACH (region, group->regions)
            ARRAY_PUSH(twin->regions, *region);
        ARRAY_FREE(group->regions);
    }
    touches->groups.count = kept;
}

void touches_finish(struct touches *touches) {
    for (size_t i = 0; i < touches->site_count; i++)
        end_run(touches, &touches->sites[i]);
    join_signalling_groups(touches);
    ARRAY_EACH (group, touches->groups)
        regions_gather(&group->regions);
}

void touches_close(struct touches *touches) {
    ARRAY_EACH (group, touches->groups)
        ARRAY_FREE(group->regions);
    ARRAY_FREE(touches->groups);
    ARRAY_FREE(touches->descriptors);
    ARRAY_FREE(touches->data_loops);
    free(touches->sites);
}
