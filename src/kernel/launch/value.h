// An integer over a box: base + the sum of factor * index over the axes + anything from 0 to slack.
//
// A value is right only modulo 2^bits of its expression, which is all that sums and products need. value_read makes it
// the true number, as comparison and division require. Any function here that takes a box may ask for a split.
#pragma once

#include <string.h>

#include "kernel/launch/box.h"

struct value {
    wide base, slack;
    int64_t factors[AXES];
    int32_t origin; // the pointer that it is an offset from; see origins.h
};

struct range {
    wide low, high;
};

enum truth { TRUTH_NO, TRUTH_YES, TRUTH_MAYBE };

// Field by field, since GCC clears a whole struct of this size with a string instruction that is slow to start.
static inline struct value value_between(wide low, wide high) {
    struct value value;
    value.base = low;
    value.slack = high - low;
    memset(value.factors, 0, sizeof value.factors);
    value.origin = 0;
    return value;
}
static inline struct value value_of(wide number) {
    return value_between(number, number);
}
static inline struct value value_unknown(void) {
    return value_between(0, UINT64_MAX);
}
bool value_is_constant(const struct value *value);
struct range value_range(const struct box *box, const struct value *value);
struct value value_of_coordinate(const struct box *box, unsigned coordinate);

// a + factor * b, with a's origin.
struct value value_add(const struct value *a, const struct value *b, int64_t factor);
struct value value_scale(const struct value *value, int64_t factor);
struct value value_read(struct box *box, struct value value, unsigned bits, bool is_signed);

// The rest take true numbers.
enum truth value_is_less(struct box *box, const struct value *a, const struct value *b);
enum truth value_is_zero(struct box *box, const struct value *value);
// Rounds down. `divisor` is positive.
struct value value_divide(struct box *box, const struct value *value, wide divisor);
// A value that may be either.
struct value value_either(const struct box *box, const struct value *a, const struct value *b);
// Asks for a split that brings the value closer to a constant, if few will do. Returns whether one is wanted.
bool value_want_constant(struct box *box, const struct value *value);
// Likewise, however many it takes.
void value_want_halves(struct box *box, const struct value *value);

static inline wide wide_floor(wide value, wide divisor) {
    if (value >= 0 && value <= UINT64_MAX && divisor <= UINT64_MAX) // much faster
        return (uint64_t)value / (uint64_t)divisor;
    return value >= 0 ? value / divisor : -((-value + divisor - 1) / divisor);
}
static inline wide wide_magnitude(wide value) {
    return value < 0 ? -value : value;
}
