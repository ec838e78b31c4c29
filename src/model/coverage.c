#include "model/coverage.h"

enum { WATCHED_PER_LANE = 2048 };

struct watched {
    struct mark mark;
    const struct kernel *kernel;
};

struct busy_lane {
    struct mark last;
    ARRAY(struct watched) unknown; // its latest kernels with unknown ranges, not counted yet
    bool listed;
};

struct blind_spot *coverage_blind_spot(struct coverage *coverage, const char *what) {
    struct blind_spot *spot;
    HASH_FIND_STR(coverage->blind_spots, what, spot);
    if (!spot) {
        spot = NEW(struct blind_spot);
        spot->what = alloc_string(what);
        HASH_ADD_STR(coverage->blind_spots, what, spot);
    }
    return spot;
}

uint64_t coverage_blind_total(const struct coverage *coverage) {
    uint64_t total = 0;
    HASH_EACH (spot, coverage->blind_spots)
        total += spot->count;
    return total;
}

void coverage_add(struct coverage *total, const struct coverage *part) {
    total->processes += part->processes;
    total->streams += part->streams;
    total->kernels += part->kernels;
    total->copies += part->copies;
    total->fills += part->fills;
    total->graph_launches += part->graph_launches;
    total->kernels_known += part->kernels_known;
    total->unknown_unordered += part->unknown_unordered;
    HASH_EACH (spot, part->blind_spots)
        coverage_blind_spot(total, spot->what)->count += spot->count;
}

static void blind_spot_free(struct blind_spot *spot) {
    free(spot->what);
    free(spot);
}

void coverage_free(struct coverage *coverage) {
    TABLE_FREE(coverage->blind_spots, blind_spot_free);
}

static bool is_beside(const struct lanes *lanes, const struct clock *clock, struct mark mark) {
    return mark_known(lanes, mark) < GRADE_PRACTICAL && !mark_covered(clock, mark);
}

// Reveals the other lanes' unknown kernels that run beside `clock`, and returns whether any work does.
static bool meet_others(struct company *company, const struct lanes *lanes, const struct clock *clock) {
    bool met = false;
    for (size_t i = 0; i < company->busy.count && (!met || company->uncounted);) {
        struct busy_lane *lane = &company->lanes.items[company->busy.items[i]];
        if (mark_known(lanes, lane->last) >= GRADE_PRACTICAL) {
            company->uncounted -= lane->unknown.count;
            lane->unknown.count = 0;
            lane->listed = false;
            ARRAY_SWAP_OUT(company->busy, i);
            continue;
        }
        met |= !mark_covered(clock, lane->last);
        while (lane->unknown.count && is_beside(lanes, clock, lane->unknown.items[lane->unknown.count - 1].mark)) {
            ARRAY_PUSH(company->revealed, lane->unknown.items[--lane->unknown.count].kernel);
            company->uncounted--;
        }
        i++;
    }
    return met;
}

static void watch(struct company *company, struct busy_lane *lane, const struct operation *operation) {
    if (lane->unknown.count == WATCHED_PER_LANE) {
        lane->unknown.count /= 2;
        company->uncounted -= lane->unknown.count;
        memcpy(lane->unknown.items, lane->unknown.items + lane->unknown.count,
               lane->unknown.count * sizeof(struct watched));
    }
    ARRAY_PUSH(lane->unknown, (struct watched){operation->mark, operation->kernel});
    company->uncounted++;
}

uint64_t company_add(struct company *company, const struct lanes *lanes, const struct operation *operation,
                     const struct clock *clock) {
    company->revealed.count = 0;
    bool met = (operation->ranges_unknown || company->uncounted) && meet_others(company, lanes, clock);
    uint32_t index = operation->mark.own.lane;
    while (company->lanes.count <= index)
        ARRAY_PUSH(company->lanes, (struct busy_lane){0});
    struct busy_lane *lane = &company->lanes.items[index];
    if (!lane->listed)
        ARRAY_PUSH(company->busy, index);
    lane->listed = true;
    lane->last = operation->mark;
    if (operation->ranges_unknown && met)
        ARRAY_PUSH(company->revealed, operation->kernel);
    else if (operation->ranges_unknown)
        watch(company, lane, operation);
    return company->revealed.count;
}

void company_free(struct company *company) {
    ARRAY_EACH (lane, company->lanes)
        ARRAY_FREE(lane->unknown);
    ARRAY_FREE(company->lanes);
    ARRAY_FREE(company->busy);
    ARRAY_FREE(company->revealed);
}
