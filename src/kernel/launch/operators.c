#include "kernel/launch/operators.h"

#include <string.h>

#include "kernel/analysis/algebra.h"

static struct value value_of_truth(enum truth truth) {
    return truth == TRUTH_MAYBE ? value_between(0, 1) : value_of(truth == TRUTH_YES);
}

static wide lesser(wide a, wide b) {
    return a < b ? a : b;
}

static wide greater(wide a, wide b) {
    return a > b ? a : b;
}

// Returns false if it is too large to work with.
static bool product_range(struct range a, struct range b, struct range *product) {
    wide corners[4];
    if (__builtin_mul_overflow(a.low, b.low, &corners[0]) || __builtin_mul_overflow(a.low, b.high, &corners[1]) ||
        __builtin_mul_overflow(a.high, b.low, &corners[2]) || __builtin_mul_overflow(a.high, b.high, &corners[3]))
        return false;
    product->low = lesser(lesser(corners[0], corners[1]), lesser(corners[2], corners[3]));
    product->high = greater(greater(corners[0], corners[1]), greater(corners[2], corners[3]));
    return product->low > -((wide)1 << 125) && product->high < (wide)1 << 125;
}

static struct value multiply(struct box *box, unsigned bits, const struct value *a, const struct value *b) {
    if (value_is_constant(b))
        return value_scale(a, bits_signed((uint64_t)b->base, bits));
    if (value_is_constant(a))
        return multiply(box, bits, b, a);
    if (!a->slack && !b->slack && (value_want_constant(box, a) || value_want_constant(box, b)))
        return value_unknown();
    struct value left = value_read(box, *a, bits, true), right = value_read(box, *b, bits, true);
    struct range product;
    if (!product_range(value_range(box, &left), value_range(box, &right), &product) ||
        product.high - product.low >= UINT64_MAX)
        return value_unknown();
    return value_between(product.low, product.high);
}

// Of a true number, and rounding down.
static struct value modulo(struct box *box, const struct value *value, wide divisor) {
    struct value quotient = value_divide(box, value, divisor);
    if (quotient.slack)
        return value_between(0, divisor - 1);
    struct value remainder = value_add(value, &quotient, (int64_t)-divisor);
    remainder.origin = 0;
    return remainder;
}

static struct value divide(struct box *box, enum op op, unsigned bits, bool is_signed, const struct value *a,
                           const struct value *b) {
    struct value dividend = value_read(box, *a, bits, is_signed), divisor = value_read(box, *b, bits, is_signed);
    struct range divisors = value_range(box, &divisor), dividends = value_range(box, &dividend);
    if (divisors.low <= 0 || (!dividend.slack && value_want_constant(box, &divisor)))
        return value_unknown();
    enum truth negative = value_is_less(box, &dividend, &(struct value){0});
    if (negative == TRUTH_MAYBE || divisors.low != divisors.high) {
        if (op == OP_DIVIDE)
            return value_between(lesser(dividends.low / divisors.low, 0), greater(dividends.high / divisors.low, 0));
        return value_between(dividends.low < 0 ? 1 - divisors.high : 0, divisors.high - 1);
    }
    if (negative == TRUTH_YES) // PTX rounds towards zero
        dividend = value_read(box, value_scale(&dividend, -1), 64, false);
    struct value result =
        op == OP_DIVIDE ? value_divide(box, &dividend, divisors.low) : modulo(box, &dividend, divisors.low);
    return negative == TRUTH_YES ? value_scale(&result, -1) : result;
}

static struct value shift(struct box *box, enum op op, unsigned bits, bool is_signed, const struct value *a,
                          const struct value *b) {
    if (!value_is_constant(b)) {
        if (!a->slack)
            value_want_constant(box, b);
        if (op == OP_SHIFT_LEFT)
            return value_unknown();
        struct value number = value_read(box, *a, bits, is_signed);
        struct range range = value_range(box, &number);
        return value_between(lesser(range.low, 0), greater(range.high, 0));
    }
    unsigned amount = (unsigned)lesser((uint32_t)b->base, bits);
    if (op == OP_SHIFT_LEFT)
        return value_scale(a, amount < bits ? (int64_t)(1ULL << amount) : 0);
    struct value number = value_read(box, *a, bits, is_signed);
    return value_divide(box, &number, (wide)1 << amount);
}

// The bits that may be set in an unsigned true number.
static uint64_t possible_bits(const struct box *box, const struct value *value) {
    uint64_t spacing = (uint64_t)value->base | (value->slack ? 1 : 0), fields = (uint64_t)value->base;
    bool separate = !value->slack;
    for (unsigned i = 0; i < box->axis_count; i++) {
        uint64_t factor = (uint64_t)value->factors[i];
        uint64_t field = bits_fill_downwards(factor * (box->axes[i].count - 1)) & -(factor & -factor);
        separate &= value->factors[i] >= 0 && !(fields & field);
        fields |= field;
        spacing |= factor;
    }
    return separate ? fields : bits_fill_downwards((uint64_t)value_range(box, value).high) & -(spacing & -spacing);
}

// Each run of set bits in the mask is a quotient's remainder, moved back into place.
static struct value mask_with(struct box *box, unsigned bits, const struct value *a, uint64_t mask) {
    struct value number = value_read(box, *a, bits, false), masked = {0};
    uint64_t possible = possible_bits(box, &number);
    if (!(possible & ~mask))
        return number;
    for (uint64_t left = mask; left & possible;) {
        uint64_t lowest = left & -left, run = left & ~(left + lowest);
        left &= ~run;
        if (!(run & possible))
            continue;
        struct value field = lowest > 1 ? value_divide(box, &number, lowest) : number;
        if (left || run + lowest <= possible)
            field = modulo(box, &field, (wide)(run / lowest) + 1);
        masked = value_add(&masked, &field, (int64_t)lowest);
    }
    return masked.slack > mask ? value_between(0, mask) : masked;
}

static struct value bitwise(struct box *box, enum op op, unsigned bits, const struct value *a, const struct value *b) {
    if (value_is_constant(a))
        return bitwise(box, op, bits, b, a);
    struct value common = {0};
    if (value_is_constant(b))
        common = mask_with(box, bits, a, (uint64_t)b->base & bits_mask(bits));
    if (!value_is_constant(b) || (common.slack && op != OP_AND)) {
        struct value left = value_read(box, *a, bits, false), right = value_read(box, *b, bits, false);
        uint64_t left_bits = possible_bits(box, &left), right_bits = possible_bits(box, &right);
        if (left_bits & right_bits) {
            if (!left.slack && !right.slack && !value_want_constant(box, &left))
                value_want_constant(box, &right);
            return value_between(0, op == OP_AND ? left_bits & right_bits : left_bits | right_bits);
        }
        common = value_of(0);
    }
    if (op == OP_AND)
        return common;
    struct value sum = value_add(a, b, 1);
    return value_add(&sum, &common, op == OP_OR ? -1 : -2);
}

static struct value order(struct box *box, enum op op, unsigned bits, bool is_signed, const struct value *a,
                          const struct value *b) {
    struct value left = value_read(box, *a, bits, is_signed), right = value_read(box, *b, bits, is_signed);
    enum truth less = value_is_less(box, &left, &right);
    if (op == OP_LESS)
        return value_of_truth(less);
    if (less != TRUTH_MAYBE)
        return (less == TRUTH_YES) == (op == OP_MINIMUM) ? left : right;
    struct range first = value_range(box, &left), second = value_range(box, &right);
    return op == OP_MINIMUM ? value_between(lesser(first.low, second.low), lesser(first.high, second.high))
                            : value_between(greater(first.low, second.low), greater(first.high, second.high));
}

struct value operate(struct box *box, enum op op, unsigned bits, bool is_signed, const struct value *a,
                     const struct value *b) {
    if (op == OP_ADD || op == OP_SUBTRACT)
        return value_add(a, b, op == OP_ADD ? 1 : -1);
    if (value_is_constant(a) && value_is_constant(b)) {
        uint64_t result, right_mask = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT ? UINT32_MAX : bits_mask(bits);
        bool defined = algebra_fold(op, bits, is_signed, (uint64_t)a->base & bits_mask(bits),
                                    (uint64_t)b->base & right_mask, &result);
        return defined ? value_of(bits_signed(result, bits)) : value_unknown();
    }
    switch (op) {
    case OP_MULTIPLY:
        return multiply(box, bits, a, b);
    case OP_DIVIDE:
    case OP_REMAINDER:
        return divide(box, op, bits, is_signed, a, b);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return shift(box, op, bits, is_signed, a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return bitwise(box, op, bits, a, b);
    case OP_EQUAL: {
        struct value difference = value_read(box, value_add(a, b, -1), bits, true);
        return value_of_truth(value_is_zero(box, &difference));
    }
    default:
        return order(box, op, bits, is_signed, a, b);
    }
}

struct value operate_product_top(struct box *box, unsigned bits, bool a_signed, bool b_signed, const struct value *a,
                                 const struct value *b, uint64_t shift_amount) {
    struct value number = value_read(box, *a, bits, a_signed), factor = value_read(box, *b, bits, b_signed);
    if (value_is_constant(&number)) {
        struct value constant = number;
        number = factor;
        factor = constant;
    }
    struct range numbers = value_range(box, &number), product;
    if (bits + shift_amount > 125 || !product_range(numbers, value_range(box, &factor), &product))
        return value_unknown();
    wide scale = (wide)1 << (bits + shift_amount);
    struct value top = value_between(wide_floor(product.low, scale), wide_floor(product.high, scale));
    if (!top.slack || !value_is_constant(&factor) || factor.base <= 0 ||
        value_is_less(box, &number, &(struct value){0}) != TRUTH_NO)
        return top;
    // The factor is scale / divisor, rounded up. The product is the quotient while the error stays below one part.
    wide divisor = wide_floor(scale + factor.base - 1, factor.base), error = factor.base * divisor - scale;
    return error * numbers.high < scale ? value_divide(box, &number, divisor) : top;
}

static double float_of(unsigned bits, const struct value *value) {
    uint64_t word = (uint64_t)value->base;
    float narrow;
    double full;
    memcpy(&narrow, &word, sizeof narrow);
    memcpy(&full, &word, sizeof full);
    return bits == 32 ? narrow : full;
}

// A subnormal float may be flushed to zero, or may not.
static bool is_definite_float(unsigned bits, const struct value *value) {
    return value_is_constant(value) && (bits != 32 || (value->base & 0x7f800000) || !(value->base & 0x7fffff));
}

struct value operate_float_test(unsigned bits, unsigned outcomes, const struct value *a, const struct value *b) {
    if (!is_definite_float(bits, a) || !is_definite_float(bits, b))
        return value_of_truth(TRUTH_MAYBE);
    double left = float_of(bits, a), right = float_of(bits, b);
    unsigned outcome = left < right    ? FLOAT_LESS
                       : left > right  ? FLOAT_GREATER
                       : left == right ? FLOAT_EQUAL
                                       : FLOAT_UNORDERED;
    return value_of((outcomes & outcome) != 0);
}
