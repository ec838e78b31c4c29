// A set of threads and loop iterations in which each coordinate is a sum of independent, evenly spaced axes.
//
// A linear address over a box is a strided region, exactly. Where a value is not linear over the box, or a condition
// holds for only part of it, the evaluation asks for a split and starts again on the parts.
#pragma once

#include "kernel/analysis/expressions.h"

enum { AXES = 10, COORDINATES = THREAD_COORDINATES + DEEPEST_LOOP };

typedef __int128 wide;

// Keeps the sums of factor * count within a `wide`.
static const uint64_t LONGEST_AXIS = 1ULL << 44;

struct axis {
    uint64_t count, scale; // adds `scale` times an index below `count` to its coordinate
    unsigned coordinate;
    bool is_trial; // it ranges over iterations that may not exist, to find where a loop ends
    // An axis that was joined to a finer one stays, as derived: it takes from that one's coordinate what it adds to
    // its own. Its index follows from the other's, so a value that depends on it is only bounded.
    bool is_derived;
    unsigned finer_coordinate;
    uint64_t finer_scale;
};

struct split {
    enum {
        SPLIT_NONE,
        SPLIT_RANGE,  // into the indices below `at` and the rest
        SPLIT_DIGITS, // into an axis for index / at and one for index % at
        SPLIT_JOIN,   // the reverse: the axis takes in the coarser axis `at`
    } kind;
    unsigned axis;
    uint64_t at;
};

struct box {
    struct axis axes[AXES];
    unsigned axis_count;
    uint64_t first[COORDINATES];
    uint32_t unbounded; // a bit for each coordinate that has no known end, and so no axis
    bool doubtful;      // some of its points may not get here
    bool may_split, may_join;
    struct split wanted; // once set, all results are void
};

static inline unsigned coordinate_of_loop(const struct loop *loop) {
    return THREAD_COORDINATES + loop->depth - 1;
}

// Gives the coordinate `count` values. Returns false if there is no room.
bool box_add_axis(struct box *box, unsigned coordinate, uint64_t count);
// The innermost trial axis with a factor, or -1.
int box_find_trial(const struct box *box, const int64_t *factors);
bool box_has_derived_axis(const struct box *box, const int64_t *factors);
// These return whether a split is now wanted.
bool box_want_range(struct box *box, unsigned axis, uint64_t at);
bool box_want_digits(struct box *box, unsigned axis, uint64_t radix);
// For two axes along which the factors count up as one.
bool box_want_join(struct box *box, const int64_t *factors, unsigned coarser);
// Carries out the wanted split. Returns the number of parts.
unsigned box_split(const struct box *box, struct box parts[2]);
