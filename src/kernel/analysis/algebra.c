#include "kernel/analysis/algebra.h"

static bool fold_division(enum op op, unsigned bits, bool is_signed, uint64_t a, uint64_t b, uint64_t *result) {
    int64_t signed_a = bits_signed(a, bits), signed_b = bits_signed(b, bits);
    if (!b || (is_signed && signed_a == INT64_MIN && signed_b == -1))
        return false;
    if (is_signed)
        *result = (uint64_t)(op == OP_DIVIDE ? signed_a / signed_b : signed_a % signed_b) & bits_mask(bits);
    else
        *result = op == OP_DIVIDE ? a / b : a % b;
    return true;
}

static uint64_t fold_total(enum op op, unsigned bits, bool is_signed, uint64_t a, uint64_t b) {
    bool less = is_signed ? bits_signed(a, bits) < bits_signed(b, bits) : a < b;
    switch (op) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_SHIFT_LEFT:
        return b < bits ? a << b : 0;
    case OP_SHIFT_RIGHT:
        return is_signed ? (uint64_t)(bits_signed(a, bits) >> (b < 63 ? b : 63)) : b < bits ? a >> b : 0;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_MINIMUM:
        return less ? a : b;
    case OP_MAXIMUM:
        return less ? b : a;
    case OP_LESS:
        return less;
    default:
        return a == b;
    }
}

bool algebra_fold(enum op op, unsigned bits, bool is_signed, uint64_t a, uint64_t b, uint64_t *result) {
    if (op == OP_DIVIDE || op == OP_REMAINDER)
        return fold_division(op, bits, is_signed, a, b, result);
    *result = fold_total(op, bits, is_signed, a, b) & bits_mask(bits);
    return true;
}

static bool is_commutative(enum op op) {
    return op == OP_ADD || op == OP_MULTIPLY || op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_EQUAL;
}

static bool is_choice_of_constants(const struct expr_table *exprs, struct expression expression) {
    uint64_t number;
    return expression.op == OP_SELECT && expr_is_constant(exprs, expression.b, &number) &&
           expr_is_constant(exprs, expression.c, &number);
}

static struct expression product_top(struct expr_table *exprs, bool is_signed, expr a, expr b) {
    uint8_t bits = expr_get(exprs, a).bits;
    expr shift = expr_constant(exprs, 32, 0);
    return (struct expression){.op = OP_PRODUCT_TOP, .bits = bits, .is_signed = is_signed, .a = a, .b = b, .c = shift};
}

static expr with_shift(struct expr_table *exprs, struct expression product, uint64_t shift) {
    product.c = expr_constant(exprs, 32, shift);
    return expr_intern(exprs, product);
}

expr algebra_product_top(struct expr_table *exprs, bool is_signed, expr a, expr b) {
    return expr_intern(exprs, product_top(exprs, is_signed, a, b));
}

// A factor too large for a signed word comes out negative, and the compiler adds the other factor to make up for it.
static expr recognise_unsigned_factor(struct expr_table *exprs, expr product_id, expr addend) {
    struct expression product = expr_get(exprs, product_id);
    uint64_t factor;
    if (product.op != OP_PRODUCT_TOP || !product.is_signed || product.number || product.a != addend ||
        expr_get(exprs, product.c).number || !expr_is_constant(exprs, product.b, &factor) ||
        bits_signed(factor, product.bits) >= 0)
        return EXPR_NONE;
    product.number = 1;
    return expr_intern(exprs, product);
}

// Compilers divide by a constant with a product and shifts. Only as one operation does that have a simple result.
static expr simplify_shifted_product(struct expr_table *exprs, bool is_signed, struct expression shifted,
                                     uint64_t shift) {
    uint64_t earlier, factor;
    if (shifted.op == OP_PRODUCT_TOP && expr_is_constant(exprs, shifted.c, &earlier) && shift < shifted.bits) {
        if (shifted.is_signed == is_signed)
            return with_shift(exprs, shifted, earlier + shift);
        if (shifted.is_signed && shift == shifted.bits - 1U) {
            expr sign = with_shift(exprs, shifted, shift);
            return algebra_with(exprs, OP_MULTIPLY, sign, UINT64_MAX);
        }
    }
    struct expression extended = expr_get(exprs, shifted.a);
    if (shifted.op != OP_MULTIPLY || shifted.bits != 64 || is_signed || shift < 32 || shift > 63 ||
        !expr_is_constant(exprs, shifted.b, &factor) || factor > UINT32_MAX || extended.op != OP_RESIZE ||
        extended.is_signed || expr_get(exprs, extended.a).bits > 32)
        return EXPR_NONE;
    expr narrow = algebra_resize(exprs, extended.a, 32, false);
    expr top = with_shift(exprs, product_top(exprs, false, narrow, expr_constant(exprs, 32, factor)), shift - 32);
    return algebra_resize(exprs, top, 64, false);
}

static expr simplify_with_constant(struct expr_table *exprs, enum op op, bool is_signed, expr a, expr b) {
    struct expression left = expr_get(exprs, a);
    uint64_t number = expr_get(exprs, b).number, inner;
    if (is_choice_of_constants(exprs, left))
        return algebra_select(exprs, left.a, algebra_binary(exprs, op, is_signed, left.b, b),
                              algebra_binary(exprs, op, is_signed, left.c, b));
    switch (op) {
    case OP_ADD:
        if (left.op == OP_ADD && expr_is_constant(exprs, left.b, &inner))
            return algebra_with(exprs, OP_ADD, left.a, inner + number);
        return number ? EXPR_NONE : a;
    case OP_SUBTRACT:
        return algebra_with(exprs, OP_ADD, a, -number);
    case OP_MULTIPLY:
        return number == 1 ? a : number ? EXPR_NONE : b;
    case OP_SHIFT_LEFT:
        return algebra_with(exprs, OP_MULTIPLY, a, number < left.bits ? 1ULL << number : 0);
    case OP_SHIFT_RIGHT:
        return number ? simplify_shifted_product(exprs, is_signed, left, number) : a;
    case OP_OR: // compilers add to an aligned stack address this way
        if (algebra_is_address(exprs, a, SYMBOL_STACK, &inner) && number < FRAME_ALIGNMENT)
            return algebra_address(exprs, SYMBOL_STACK, inner | number);
        return number ? EXPR_NONE : a;
    case OP_AND: // before a 64-bit division, nvcc tests whether both operands fit 32 bits
        if (left.op == OP_OR && number == ~(uint64_t)UINT32_MAX && expr_get(exprs, left.a).op != OP_OR &&
            expr_get(exprs, left.b).op != OP_OR)
            return algebra_binary(exprs, OP_OR, false, algebra_with(exprs, OP_AND, left.a, number),
                                  algebra_with(exprs, OP_AND, left.b, number));
        return number == bits_mask(left.bits) ? a : EXPR_NONE;
    case OP_EQUAL: // unoptimised C++ tests the address of a local for null
        return !number && algebra_is_address(exprs, a, SYMBOL_STACK, &inner) ? EXPR_FALSE : EXPR_NONE;
    case OP_XOR:
        return number == bits_mask(left.bits) ? algebra_binary(exprs, OP_SUBTRACT, false, b, a) : EXPR_NONE;
    default:
        return EXPR_NONE;
    }
}

static bool is_leaf(const struct expr_table *exprs, expr id, enum op op, uint64_t number) {
    struct expression expression = expr_get(exprs, id);
    if (expression.op == OP_RESIZE && expression.bits == 64 && expr_get(exprs, expression.a).bits == 32)
        expression = expr_get(exprs, expression.a);
    return expression.op == op && expression.number == number;
}

// As one coordinate, the global id can be cut anywhere and divided by anything.
static expr recognise_global_id(struct expr_table *exprs, expr product_id, expr thread) {
    struct expression product = expr_get(exprs, product_id);
    for (unsigned axis = 0; axis < 3 && product.op == OP_MULTIPLY; axis++) {
        unsigned block = COORDINATE_BLOCK + axis;
        if (is_leaf(exprs, thread, OP_THREAD, COORDINATE_THREAD + axis) &&
            ((is_leaf(exprs, product.a, OP_THREAD, block) && is_leaf(exprs, product.b, OP_DIMENSION, axis)) ||
             (is_leaf(exprs, product.b, OP_THREAD, block) && is_leaf(exprs, product.a, OP_DIMENSION, axis))))
            return expr_leaf(exprs, OP_THREAD, product.bits, COORDINATE_GLOBAL + axis);
    }
    return EXPR_NONE;
}

static expr recognise_sum(struct expr_table *exprs, expr product, expr addend) {
    expr global_id = recognise_global_id(exprs, product, addend);
    return global_id ? global_id : recognise_unsigned_factor(exprs, product, addend);
}

static expr combine_conditions(struct expr_table *exprs, enum op op, expr a, expr b) {
    if (op == OP_AND)
        return logic_and(exprs, a, b);
    if (op == OP_OR)
        return logic_or(exprs, a, b);
    return op == OP_XOR ? logic_select(exprs, a, logic_not(exprs, b), b) : expr_unknown(exprs, 1);
}

expr algebra_binary(struct expr_table *exprs, enum op op, bool is_signed, expr a, expr b) {
    unsigned bits = expr_get(exprs, a).bits, result_bits = op == OP_LESS || op == OP_EQUAL ? 1 : bits;
    if (bits == 1)
        return combine_conditions(exprs, op, a, b);
    uint64_t left, right, folded;
    bool left_known = expr_is_constant(exprs, a, &left), right_known = expr_is_constant(exprs, b, &right);
    is_signed &= !is_commutative(op) && op != OP_SUBTRACT && op != OP_SHIFT_LEFT;
    if (left_known && right_known && algebra_fold(op, bits, is_signed, left, right, &folded))
        return expr_constant(exprs, result_bits, folded);
    if (is_commutative(op) && !right_known && (left_known || a > b))
        return algebra_binary(exprs, op, is_signed, b, a);
    expr simpler = right_known ? simplify_with_constant(exprs, op, is_signed, a, b) : EXPR_NONE;
    if (!simpler && op == OP_ADD && !(simpler = recognise_sum(exprs, a, b)))
        simpler = recognise_sum(exprs, b, a);
    if (simpler)
        return simpler;
    return expr_intern(exprs,
                       (struct expression){.op = op, .bits = result_bits, .is_signed = is_signed, .a = a, .b = b});
}

expr algebra_with(struct expr_table *exprs, enum op op, expr a, uint64_t number) {
    return algebra_binary(exprs, op, false, a, expr_constant(exprs, expr_get(exprs, a).bits, number));
}

expr algebra_resize(struct expr_table *exprs, expr a, unsigned bits, bool is_signed) {
    struct expression expression = expr_get(exprs, a);
    if (expression.bits == bits)
        return a;
    if (bits == 1)
        return logic_not(exprs, algebra_with(exprs, OP_EQUAL, a, 0));
    if (expression.op == OP_CONSTANT)
        return expr_constant(exprs, bits,
                             is_signed ? (uint64_t)bits_signed(expression.number, expression.bits) : expression.number);
    if (expression.bits == 1)
        return algebra_select(exprs, a, expr_constant(exprs, bits, 1), expr_constant(exprs, bits, 0));
    if (is_choice_of_constants(exprs, expression))
        return algebra_select(exprs, expression.a, algebra_resize(exprs, expression.b, bits, is_signed),
                              algebra_resize(exprs, expression.c, bits, is_signed));
    if (bits < expression.bits && expression.op == OP_RESIZE)
        return algebra_resize(exprs, expression.a, bits, expression.is_signed);
    if (bits < expression.bits && expression.op == OP_ARGUMENT && bits % 8 == 0)
        return algebra_argument(exprs, expression.a, bits);
    return expr_intern(
        exprs,
        (struct expression){.op = OP_RESIZE, .bits = bits, .is_signed = is_signed && bits > expression.bits, .a = a});
}

expr algebra_select(struct expr_table *exprs, expr condition, expr then, expr otherwise) {
    if (condition == EXPR_TRUE || then == otherwise)
        return then;
    if (condition == EXPR_FALSE)
        return otherwise;
    uint8_t bits = expr_get(exprs, then).bits;
    if (bits == 1)
        return logic_select(exprs, condition, then, otherwise);
    return expr_intern(exprs,
                       (struct expression){.op = OP_SELECT, .bits = bits, .a = condition, .b = then, .c = otherwise});
}

expr algebra_argument(struct expr_table *exprs, expr offset, unsigned bits) {
    return expr_intern(exprs, (struct expression){.op = OP_ARGUMENT, .bits = bits, .a = offset});
}

expr algebra_extract(struct expr_table *exprs, expr whole, unsigned first_bit, unsigned bits) {
    struct expression expression = expr_get(exprs, whole);
    if (expression.op == OP_ARGUMENT && first_bit % 8 == 0 && bits % 8 == 0 && first_bit + bits <= expression.bits)
        return algebra_argument(exprs, algebra_with(exprs, OP_ADD, expression.a, first_bit / 8), bits);
    return algebra_resize(exprs, algebra_with(exprs, OP_SHIFT_RIGHT, whole, first_bit), bits, false);
}

// What `piece` was cut from at `first_bit`, if anything.
static expr source_of_piece(const struct expr_table *exprs, struct expression piece, unsigned first_bit) {
    if (piece.op != OP_RESIZE || expr_get(exprs, piece.a).bits < first_bit + piece.bits)
        return EXPR_NONE;
    struct expression shift = expr_get(exprs, piece.a);
    uint64_t amount;
    if (!first_bit)
        return piece.a;
    bool matches = shift.op == OP_SHIFT_RIGHT && expr_is_constant(exprs, shift.b, &amount) && amount == first_bit;
    return matches ? shift.a : EXPR_NONE;
}

// Structs are copied in pieces of any size, and a pointer has to come out as the pointer that went in.
expr algebra_join(struct expr_table *exprs, expr low, expr high) {
    struct expression first = expr_get(exprs, low), second = expr_get(exprs, high);
    unsigned bits = first.bits + second.bits;
    if (first.op == OP_ARGUMENT && second.op == OP_ARGUMENT &&
        algebra_with(exprs, OP_ADD, first.a, first.bits / 8) == second.a)
        return algebra_argument(exprs, first.a, bits);
    expr whole = source_of_piece(exprs, first, 0);
    if (whole && whole == source_of_piece(exprs, second, first.bits))
        return algebra_resize(exprs, whole, bits, false);
    expr shifted = algebra_with(exprs, OP_SHIFT_LEFT, algebra_resize(exprs, high, bits, false), first.bits);
    return algebra_binary(exprs, OP_ADD, false, algebra_resize(exprs, low, bits, false), shifted);
}

expr algebra_address(struct expr_table *exprs, unsigned symbol, uint64_t offset) {
    return algebra_with(exprs, OP_ADD, expr_leaf(exprs, OP_SYMBOL, 64, symbol), offset);
}

expr algebra_shared_address(struct expr_table *exprs) {
    return algebra_binary(exprs, OP_ADD, false, algebra_address(exprs, SYMBOL_SHARED, 0), expr_unknown(exprs, 64));
}

bool algebra_is_address(const struct expr_table *exprs, expr id, unsigned symbol, uint64_t *offset) {
    struct expression expression = expr_get(exprs, id);
    if (expression.op == OP_ADD && expr_is_constant(exprs, expression.b, offset))
        expression = expr_get(exprs, expression.a);
    else
        *offset = 0;
    return expression.op == OP_SYMBOL && expression.number == symbol;
}
