#include "kernel/launch/value.h"

#include <string.h>

// Splitting stops paying when it would take more parts than this.
enum { FEW = 16 };

// Differences of true numbers must not overflow a factor.
static const int64_t LARGEST_FACTOR = 1LL << 61;
static const uint64_t ENDLESS = 1ULL << 40;

bool value_is_constant(const struct value *value) {
    int64_t any = 0;
    for (unsigned i = 0; i < AXES; i++)
        any |= value->factors[i];
    return !any && !value->slack;
}

static wide reach(const struct box *box, const struct value *value, unsigned axis) {
    return (wide)value->factors[axis] * (int64_t)(box->axes[axis].count - 1);
}

struct range value_range(const struct box *box, const struct value *value) {
    struct range range = {value->base, value->base + value->slack};
    for (unsigned i = 0; i < box->axis_count; i++) {
        if (value->factors[i] < 0)
            range.low += reach(box, value, i);
        else
            range.high += reach(box, value, i);
    }
    return range;
}

struct value value_of_coordinate(const struct box *box, unsigned coordinate) {
    struct value value = value_of(box->first[coordinate]);
    value.slack = box->unbounded >> coordinate & 1 ? ENDLESS : 0;
    for (unsigned i = 0; i < box->axis_count; i++) {
        const struct axis *axis = &box->axes[i];
        if (axis->coordinate == coordinate && !axis->is_trial)
            value.factors[i] = (int64_t)axis->scale;
        if (axis->is_derived && axis->finer_coordinate == coordinate)
            value.factors[i] -= (int64_t)axis->finer_scale;
    }
    return value;
}

struct value value_add(const struct value *a, const struct value *b, int64_t factor) {
    struct value sum = *a;
    uint64_t base = (uint64_t)a->base + (uint64_t)b->base * (uint64_t)factor;
    if (b->slack) {
        wide slack = b->slack * wide_magnitude(factor);
        base -= factor < 0 ? (uint64_t)slack : 0;
        sum.slack = slack < UINT64_MAX - sum.slack ? sum.slack + slack : UINT64_MAX;
    }
    sum.base = (int64_t)base;
    for (unsigned i = 0; i < AXES; i++)
        sum.factors[i] = (int64_t)((uint64_t)a->factors[i] + (uint64_t)b->factors[i] * (uint64_t)factor);
    return sum;
}

struct value value_scale(const struct value *value, int64_t factor) {
    struct value zero = value_of(0);
    return value_add(&zero, value, factor);
}

static int steepest_axis(const struct box *box, const struct value *value, int excluded) {
    int best = -1;
    for (int i = 0; i < (int)box->axis_count; i++)
        if (i != excluded && value->factors[i] &&
            (best < 0 || wide_magnitude(value->factors[i]) > wide_magnitude(value->factors[best])))
            best = i;
    return best;
}

// Along an axis, the sign is the same for all indices before `from`, and the other one from `to` on.
struct crossing {
    uint64_t from, to;
};

static struct crossing find_crossing(const struct box *box, const struct value *value, struct range range, int axis) {
    wide step = wide_magnitude(value->factors[axis]), count = box->axes[axis].count;
    if (value->factors[axis] < 0)
        range = (struct range){-range.high - 1, -range.low - 1};
    wide first_high = range.high - step * (count - 1);
    wide from = first_high < 0 ? wide_floor(step - 1 - first_high, step) : 0,
         to = wide_floor(step - 1 - range.low, step);
    return (struct crossing){(uint64_t)from, (uint64_t)(to < count ? to : count)};
}

// A trial axis gives up only iterations, which costs no parts, so it is cut first unless it is the finer axis.
static bool want_trial_split(struct box *box, const struct value *value, struct range range, int trial) {
    struct crossing crossing = find_crossing(box, value, range, trial);
    int other = steepest_axis(box, value, trial);
    if (crossing.from)
        return box_want_range(box, trial, crossing.from);
    if (other >= 0 && !value->slack && box->may_split &&
        wide_magnitude(reach(box, value, trial)) < wide_magnitude(value->factors[other]))
        return false;
    if (crossing.to < box->axes[trial].count)
        return box_want_range(box, trial, crossing.to);
    return !value->slack && box->may_split && crossing.to <= FEW && box_want_range(box, trial, 1);
}

// `range` is that of the value less some threshold, and holds both signs.
static void want_one_sign(struct box *box, const struct value *value, struct range range) {
    int trial = box_find_trial(box, value->factors);
    if ((trial >= 0 && want_trial_split(box, value, range, trial)) || value->slack)
        return;
    int axis = steepest_axis(box, value, -1);
    if (axis < 0 || axis == trial)
        return;
    struct crossing crossing = find_crossing(box, value, range, axis);
    if (!box_want_range(box, axis, crossing.from) && !box_want_range(box, axis, crossing.to) && crossing.to <= FEW)
        box_want_range(box, axis, 1);
}

static struct range shifted(struct range range, wide threshold) {
    return (struct range){range.low - threshold, range.high - threshold};
}

// `range` starts in [0, period) and ends past it. A trial axis has to stop at the first multiple that it meets.
static void want_one_period(struct box *box, const struct value *value, struct range range, wide period, wide most) {
    int trial = box_find_trial(box, value->factors);
    if (trial >= 0 && value->factors[trial] < 0)
        want_one_sign(box, value, shifted(range, wide_floor(range.high, period) * period));
    else if (trial >= 0 || range.high < most * period)
        want_one_sign(box, value, shifted(range, period));
}

struct value value_read(struct box *box, struct value value, unsigned bits, bool is_signed) {
    wide modulus = (wide)1 << bits, least = is_signed ? -modulus / 2 : 0;
    bool tame = value.slack < modulus - 1;
    for (unsigned i = 0; i < box->axis_count; i++) {
        value.factors[i] = bits_signed((uint64_t)value.factors[i], bits);
        tame &= value.factors[i] < LARGEST_FACTOR && value.factors[i] > -LARGEST_FACTOR;
    }
    if (tame) {
        struct range range = value_range(box, &value);
        wide wraps = (range.low - least) & -modulus;
        value.base -= wraps;
        range = shifted(range, wraps + least);
        if (range.high < modulus)
            return value;
        want_one_period(box, &value, range, modulus, bits < 32 ? FEW : 2);
    }
    return value_between(least, least + modulus - 1);
}

enum truth value_is_less(struct box *box, const struct value *a, const struct value *b) {
    struct value difference = value_between(a->base - b->base - b->slack, a->base + a->slack - b->base);
    for (unsigned i = 0; i < box->axis_count; i++)
        difference.factors[i] = a->factors[i] - b->factors[i];
    struct range range = value_range(box, &difference);
    if (range.high < 0 || range.low >= 0)
        return range.high < 0 ? TRUTH_YES : TRUTH_NO;
    want_one_sign(box, &difference, range);
    return TRUTH_MAYBE;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

enum truth value_is_zero(struct box *box, const struct value *value) {
    struct range range = value_range(box, value);
    if (range.low > 0 || range.high < 0)
        return TRUTH_NO;
    if (range.low == range.high)
        return TRUTH_YES;
    uint64_t spacing = value->slack ? 1 : 0;
    for (unsigned i = 0; i < box->axis_count; i++)
        spacing = common_divisor((uint64_t)wide_magnitude(value->factors[i]), spacing);
    if (spacing > 1 && value->base % spacing)
        return TRUTH_NO;
    want_one_sign(box, value, range.low < 0 ? range : shifted(range, 1));
    return TRUTH_MAYBE;
}

// The remainder repeats along an axis, so a split into whole periods and the place in one takes that axis out of it.
static bool want_periods(struct box *box, const struct value *remainder, wide divisor) {
    for (unsigned i = 0; i < box->axis_count && divisor <= UINT64_MAX; i++) {
        if (!remainder->factors[i])
            continue;
        uint64_t period =
            (uint64_t)divisor / common_divisor((uint64_t)divisor, (uint64_t)wide_magnitude(remainder->factors[i]));
        if (period < box->axes[i].count && !box->axes[i].is_trial && box_want_digits(box, i, period))
            return true;
    }
    return false;
}

// The periods of a flat index need not line up with blocks or iterations, but they do along the index as one axis.
static bool want_flat_index(struct box *box, const struct value *value, const struct value *remainder) {
    for (unsigned i = 0; i < box->axis_count; i++)
        if (remainder->factors[i] && box_want_join(box, value->factors, i))
            return true;
    return false;
}

struct value value_divide(struct box *box, const struct value *value, wide divisor) {
    struct value quotient = value_of(0), remainder = *value;
    for (unsigned i = 0; i < box->axis_count && divisor <= INT64_MAX; i++) {
        quotient.factors[i] = value->factors[i] / (int64_t)divisor;
        remainder.factors[i] = value->factors[i] % (int64_t)divisor;
    }
    struct range range = value_range(box, &remainder);
    quotient.base = wide_floor(range.low, divisor);
    quotient.slack = wide_floor(range.high, divisor) - quotient.base;
    if (!quotient.slack || value->slack)
        return quotient;
    if (box_find_trial(box, remainder.factors) >= 0 ||
        (!want_flat_index(box, value, &remainder) && !want_periods(box, &remainder, divisor)))
        want_one_period(box, &remainder, shifted(range, quotient.base * divisor), divisor, FEW);
    return quotient;
}

struct value value_either(const struct box *box, const struct value *a, const struct value *b) {
    if (a->origin != b->origin)
        return value_unknown();
    struct range first = {a->base, a->base + a->slack}, second = {b->base, b->base + b->slack};
    struct value either = *a;
    if (memcmp(a->factors, b->factors, sizeof a->factors) != 0) {
        first = value_range(box, a);
        second = value_range(box, b);
        memset(either.factors, 0, sizeof either.factors);
    }
    either.base = first.low < second.low ? first.low : second.low;
    either.slack = (first.high > second.high ? first.high : second.high) - either.base;
    return either.slack < UINT64_MAX ? either : value_unknown();
}

bool value_want_constant(struct box *box, const struct value *value) {
    int axis = steepest_axis(box, value, -1), trial = box_find_trial(box, value->factors);
    if (value->slack || axis < 0)
        return false;
    if (trial >= 0)
        return box_want_range(box, trial, 1);
    uint64_t points = 1;
    for (unsigned i = 0; i < box->axis_count && points <= 2ULL * FEW; i++)
        points *= value->factors[i] ? box->axes[i].count : 1;
    return points <= 2ULL * FEW && box_want_range(box, axis, 1);
}

void value_want_halves(struct box *box, const struct value *value) {
    int axis = steepest_axis(box, value, -1);
    if (axis >= 0 && box_find_trial(box, value->factors) < 0)
        box_want_range(box, axis, box->axes[axis].count / 2);
}
