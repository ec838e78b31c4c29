// Many threads run as one, for as long as each value is an affine function of their indices. An operation for which
// that does not hold narrows the box of threads until it does, so every result is exact for every thread in it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum axis { AXIS_LANE, AXIS_WARP, AXIS_THREAD_Y, AXIS_THREAD_Z, AXIS_BLOCK_X, AXIS_BLOCK_Y, AXIS_BLOCK_Z, AXES };

// Narrowing keeps its first thread.
struct thread_box {
    uint32_t counts[AXES];
    uint8_t live; // a bit for each axis with a count above 1
    bool narrowed;
};

// first + the sum of slope * index, modulo 2^64.
struct affine {
    uint64_t slopes[AXES], first;
};

void box_set_count(struct thread_box *box, enum axis axis, uint32_t count);
uint64_t box_threads(const struct thread_box *box); // at most UINT64_MAX

// NOLINTBEGIN(bugprone-macro-parentheses): `axis` is a declarator
#define AXIS_EACH(axis, set)                                                                        \
    for (unsigned axis##_left = (set), axis; axis##_left && (axis = __builtin_ctz(axis##_left), 1); \
         axis##_left &= axis##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

// The axes along which its lowest bits, those of `mask`, change.
static inline unsigned affine_axes(const struct thread_box *box, const struct affine *value, uint64_t mask) {
    unsigned axes = 0;
    AXIS_EACH (axis, box->live)
        axes |= (unsigned)((value->slopes[axis] & mask) != 0) << axis;
    return axes;
}

// `sum` may be either term.
static inline void affine_add(struct affine *sum, const struct affine *a, const struct affine *b, uint64_t b_times) {
    for (int axis = 0; axis < AXES; axis++)
        sum->slopes[axis] = a->slopes[axis] + b->slopes[axis] * b_times;
    sum->first = a->first + b->first * b_times;
}

static inline void affine_scale(struct affine *value, uint64_t factor) {
    for (int axis = 0; axis < AXES; axis++)
        value->slopes[axis] *= factor;
    value->first *= factor;
}

// These narrow the box if they must.
uint64_t affine_fix(struct thread_box *box, const struct affine *value, uint64_t mask); // to one number
void affine_keep_low(struct thread_box *box, struct affine *value, unsigned bits, bool is_signed);
void affine_shift_right(struct thread_box *box, struct affine *value, unsigned bits, bool is_signed);
void affine_mask(struct thread_box *box, struct affine *value, uint32_t mask); // its upper half then means nothing
bool affine_less(struct thread_box *box, const struct affine *a, const struct affine *b, bool is_signed);
bool affine_equal(struct thread_box *box, const struct affine *a, const struct affine *b);

// Of its lowest 32 bits, all that may be set.
uint32_t affine_possible_bits(const struct thread_box *box, const struct affine *value);
// How many threads the box would keep for each one, were the value fixed.
uint64_t affine_cost_of_fixing(const struct thread_box *box, const struct affine *value, uint64_t mask);
