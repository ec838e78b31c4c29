#include "kernel/sass/run/affine.h"

typedef __int128 wide;

// An affine value as whole numbers, with nothing wrapped.
struct exact {
    wide first, steps[AXES];
    unsigned axes; // whose steps are set
};

static const wide UNBOUNDED = (wide)1 << 100;

void box_set_count(struct thread_box *box, enum axis axis, uint32_t count) {
    box->counts[axis] = count;
    box->live = (uint8_t)((box->live & ~(1U << axis)) | (unsigned)(count > 1) << axis);
}

static uint64_t threads_along(const struct thread_box *box, unsigned axes) {
    uint64_t threads = 1;
    AXIS_EACH (axis, axes)
        if (__builtin_mul_overflow(threads, box->counts[axis], &threads))
            return UINT64_MAX;
    return threads;
}

uint64_t box_threads(const struct thread_box *box) {
    return threads_along(box, box->live);
}

uint64_t affine_cost_of_fixing(const struct thread_box *box, const struct affine *value, uint64_t mask) {
    return threads_along(box, affine_axes(box, value, mask));
}

static void narrow(struct thread_box *box, enum axis axis, uint32_t count) {
    box_set_count(box, axis, count);
    box->narrowed = true;
}

uint64_t affine_fix(struct thread_box *box, const struct affine *value, uint64_t mask) {
    AXIS_EACH (axis, affine_axes(box, value, mask))
        narrow(box, axis, 1);
    return value->first & mask;
}

static wide magnitude(wide number) {
    return number < 0 ? -number : number;
}

// Narrows until the value stays within the bounds, as its first does. The smallest steps get their room first.
static void confine(struct thread_box *box, const struct exact *value, wide least, wide most) {
    wide below = value->first - least, above = most - value->first;
    for (unsigned left = value->axes & box->live; left;) {
        unsigned finest = (unsigned)__builtin_ctz(left);
        AXIS_EACH (axis, left & (left - 1))
            finest = magnitude(value->steps[axis]) < magnitude(value->steps[finest]) ? axis : finest;
        left &= ~(1U << finest);
        wide step = magnitude(value->steps[finest]), *room = value->steps[finest] < 0 ? &below : &above;
        if (step * (box->counts[finest] - 1) > *room)
            narrow(box, finest, (uint32_t)(*room / step) + 1);
        *room -= step * (box->counts[finest] - 1);
    }
}

// What its lowest bits are as a number. Each step is the one that takes the first thread to its neighbour.
static void unwrap(struct thread_box *box, const struct affine *value, unsigned bits, bool is_signed,
                   struct exact *low) {
    uint64_t mask = UINT64_MAX >> (64 - bits), bias = is_signed ? mask / 2 + 1 : 0;
    uint64_t first = (value->first + bias) & mask;
    low->first = first;
    low->axes = affine_axes(box, value, mask);
    AXIS_EACH (axis, low->axes)
        low->steps[axis] = (wide)((first + value->slopes[axis]) & mask) - first;
    if (low->axes)
        confine(box, low, 0, mask);
    low->first -= bias;
}

void affine_keep_low(struct thread_box *box, struct affine *value, unsigned bits, bool is_signed) {
    struct exact low;
    unwrap(box, value, bits, is_signed, &low);
    *value = (struct affine){.first = (uint64_t)low.first};
    AXIS_EACH (axis, low.axes)
        value->slopes[axis] = (uint64_t)low.steps[axis];
}

void affine_shift_right(struct thread_box *box, struct affine *value, unsigned bits, bool is_signed) {
    if (!bits)
        return;
    struct affine low = *value;
    affine_keep_low(box, &low, bits, false);
    for (int axis = 0; axis < AXES; axis++)
        value->slopes[axis] = (value->slopes[axis] - low.slopes[axis]) >> bits;
    value->first >>= bits;
    affine_keep_low(box, value, 64 - bits, is_signed);
}

// Each run of ones is the difference of two remainders.
void affine_mask(struct thread_box *box, struct affine *value, uint32_t mask) {
    struct affine sum = mask >> 31 ? *value : (struct affine){.first = 0};
    for (uint32_t edges = (mask ^ mask << 1) & ~1U; edges; edges &= edges - 1) {
        unsigned bits = (unsigned)__builtin_ctz(edges);
        struct affine low = *value;
        affine_keep_low(box, &low, bits, false);
        affine_add(&sum, &sum, &low, mask >> bits & 1 ? UINT64_MAX : 1);
    }
    *value = sum;
}

bool affine_less(struct thread_box *box, const struct affine *a, const struct affine *b, bool is_signed) {
    struct exact difference, other;
    unwrap(box, a, 64, is_signed, &difference);
    unwrap(box, b, 64, is_signed, &other);
    difference.first -= other.first;
    AXIS_EACH (axis, other.axes)
        difference.steps[axis] = (difference.axes >> axis & 1 ? difference.steps[axis] : 0) - other.steps[axis];
    difference.axes |= other.axes;
    bool less = difference.first < 0;
    confine(box, &difference, less ? -UNBOUNDED : 0, less ? -1 : UNBOUNDED);
    return less;
}

bool affine_equal(struct thread_box *box, const struct affine *a, const struct affine *b) {
    struct affine difference;
    struct exact exact;
    affine_add(&difference, a, b, UINT64_MAX);
    if (!difference.first)
        return !affine_fix(box, &difference, UINT64_MAX);
    unwrap(box, &difference, 64, true, &exact);
    confine(box, &exact, exact.first < 0 ? -UNBOUNDED : 1, exact.first < 0 ? -1 : UNBOUNDED);
    return false;
}

uint32_t affine_possible_bits(const struct thread_box *box, const struct affine *value) {
    struct thread_box trial = *box;
    struct exact low;
    trial.narrowed = false;
    unwrap(&trial, value, 32, false, &low);
    uint64_t most = (uint64_t)low.first, any = most;
    AXIS_EACH (axis, low.axes) {
        any |= (uint64_t)low.steps[axis];
        most += low.steps[axis] > 0 ? (uint64_t)low.steps[axis] * (box->counts[axis] - 1) : 0;
    }
    uint32_t from_lowest = (uint32_t)(any | -any);
    return trial.narrowed || !most ? from_lowest : from_lowest & (uint32_t)(UINT64_MAX >> __builtin_clzll(most));
}
