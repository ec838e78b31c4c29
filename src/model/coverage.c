#include "model/coverage.h"

enum { WATCHED_PER_LANE = 8 };

struct busy_lane {
    struct mark last;
    struct mark unknown[WATCHED_PER_LANE]; // its latest kernels with unknown ranges, not counted yet
    unsigned unknown_count;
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

// Counts the other lanes' unknown kernels that run beside `clock`, and says whether any work does.
static uint64_t meet_others(struct company *company, const struct lanes *lanes, const struct clock *clock, bool *met) {
    uint64_t revealed = 0;
    for (size_t i = 0; i < company->busy.count;) {
        struct busy_lane *lane = &company->lanes.items[company->busy.items[i]];
        if (mark_known(lanes, lane->last) >= GRADE_PRACTICAL) {
            company->uncounted -= lane->unknown_count;
            lane->unknown_count = 0;
            lane->listed = false;
            ARRAY_SWAP_OUT(company->busy, i);
            continue;
        }
        *met |= !mark_covered(clock, lane->last);
        for (; lane->unknown_count && is_beside(lanes, clock, lane->unknown[lane->unknown_count - 1]); revealed++)
            lane->unknown_count--;
        i++;
    }
    company->uncounted -= revealed;
    return revealed;
}

uint64_t company_add(struct company *company, const struct lanes *lanes, const struct operation *operation,
                     const struct clock *clock) {
    bool met = false;
    uint64_t revealed = operation->ranges_unknown || company->uncounted ? meet_others(company, lanes, clock, &met) : 0;
    uint32_t index = operation->mark.own.lane;
    while (company->lanes.count <= index)
        ARRAY_PUSH(company->lanes, (struct busy_lane){0});
    struct busy_lane *lane = &company->lanes.items[index];
    if (!lane->listed)
        ARRAY_PUSH(company->busy, index);
    lane->listed = true;
    lane->last = operation->mark;
    if (!operation->ranges_unknown || met)
        return revealed + operation->ranges_unknown;
    if (lane->unknown_count == WATCHED_PER_LANE) {
        memmove(lane->unknown, lane->unknown + 1, --lane->unknown_count * sizeof *lane->unknown);
        company->uncounted--;
    }
    lane->unknown[lane->unknown_count++] = operation->mark;
    company->uncounted++;
    return revealed;
}

void company_free(struct company *company) {
    ARRAY_FREE(company->lanes);
    ARRAY_FREE(company->busy);
}
