#include "model/coverage.h"

struct blind_spot *coverage_blind_spot(struct coverage *coverage, struct blind_spot_cause cause) {
    uint64_t key = hash_string(hash_word(hash_word(0, cause.kind), cause.shortfall), cause.detail ? cause.detail : "");
    struct blind_spot *spot = TABLE_FIND(coverage->blind_spots, key);
    if (!spot) {
        cause.detail = cause.detail ? alloc_string(cause.detail) : NULL;
        spot = alloc_copy(&(struct blind_spot){key, .cause = cause}, sizeof *spot);
        TABLE_ADD(coverage->blind_spots, key, spot);
    }
    return spot;
}

void coverage_tell_blind_spot(struct coverage *coverage, const char *what) {
    coverage_blind_spot(coverage, (struct blind_spot_cause){BLIND_SPOT_TOLD, .detail = what})->count++;
}

uint64_t blind_spot_weight(const struct blind_spot *spot) {
    return blind_spot_is_kernels(spot) ? spot->exposed : spot->count;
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
    HASH_EACH (spot, part->blind_spots) {
        struct blind_spot *sum = coverage_blind_spot(total, spot->cause);
        sum->count += spot->count;
        sum->exposed += spot->exposed;
    }
}

static void blind_spot_free(struct blind_spot *spot) {
    free((char *)spot->cause.detail);
    free(spot);
}

void coverage_free(struct coverage *coverage) {
    TABLE_FREE(coverage->blind_spots, blind_spot_free);
}
