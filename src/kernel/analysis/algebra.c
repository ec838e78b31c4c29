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

static bool is_choice_of_constants(const struct graph *graph, struct node node) {
    uint64_t number;
    return node.op == OP_SELECT && graph_is_constant(graph, node.b, &number) &&
           graph_is_constant(graph, node.c, &number);
}

static struct node product_top(struct graph *graph, bool is_signed, expr a, expr b) {
    uint8_t bits = graph_node(graph, a).bits;
    expr shift = graph_constant(graph, 32, 0);
    return (struct node){.op = OP_PRODUCT_TOP, .bits = bits, .is_signed = is_signed, .a = a, .b = b, .c = shift};
}

static expr with_shift(struct graph *graph, struct node product, uint64_t shift) {
    product.c = graph_constant(graph, 32, shift);
    return graph_intern(graph, product);
}

expr algebra_product_top(struct graph *graph, bool is_signed, expr a, expr b) {
    return graph_intern(graph, product_top(graph, is_signed, a, b));
}

// A factor too large for a signed word comes out negative, and the compiler adds the other factor to make up for it.
static expr recognise_unsigned_factor(struct graph *graph, expr product_id, expr addend) {
    struct node product = graph_node(graph, product_id);
    uint64_t factor;
    if (product.op != OP_PRODUCT_TOP || !product.is_signed || product.number || product.a != addend ||
        graph_node(graph, product.c).number || !graph_is_constant(graph, product.b, &factor) ||
        bits_signed(factor, product.bits) >= 0)
        return EXPR_NONE;
    product.number = 1;
    return graph_intern(graph, product);
}

// Compilers divide by a constant with a product and shifts. Only as one operation does that have a simple result.
static expr simplify_shifted_product(struct graph *graph, bool is_signed, struct node shifted, uint64_t shift) {
    uint64_t earlier, factor;
    if (shifted.op == OP_PRODUCT_TOP && graph_is_constant(graph, shifted.c, &earlier) && shift < shifted.bits) {
        if (shifted.is_signed == is_signed)
            return with_shift(graph, shifted, earlier + shift);
        if (shifted.is_signed && shift == shifted.bits - 1U) {
            expr sign = with_shift(graph, shifted, shift);
            return algebra_with(graph, OP_MULTIPLY, sign, UINT64_MAX);
        }
    }
    struct node extended = graph_node(graph, shifted.a);
    if (shifted.op != OP_MULTIPLY || shifted.bits != 64 || is_signed || shift < 32 || shift > 63 ||
        !graph_is_constant(graph, shifted.b, &factor) || factor > UINT32_MAX || extended.op != OP_RESIZE ||
        extended.is_signed || graph_node(graph, extended.a).bits > 32)
        return EXPR_NONE;
    expr narrow = algebra_resize(graph, extended.a, 32, false);
    expr top = with_shift(graph, product_top(graph, false, narrow, graph_constant(graph, 32, factor)), shift - 32);
    return algebra_resize(graph, top, 64, false);
}

static expr simplify_with_constant(struct graph *graph, enum op op, bool is_signed, expr a, expr b) {
    struct node left = graph_node(graph, a);
    uint64_t number = graph_node(graph, b).number, inner;
    if (is_choice_of_constants(graph, left))
        return algebra_select(graph, left.a, algebra_binary(graph, op, is_signed, left.b, b),
                              algebra_binary(graph, op, is_signed, left.c, b));
    switch (op) {
    case OP_ADD:
        if (left.op == OP_ADD && graph_is_constant(graph, left.b, &inner))
            return algebra_with(graph, OP_ADD, left.a, inner + number);
        return number ? EXPR_NONE : a;
    case OP_SUBTRACT:
        return algebra_with(graph, OP_ADD, a, -number);
    case OP_MULTIPLY:
        return number == 1 ? a : number ? EXPR_NONE : b;
    case OP_SHIFT_LEFT:
        return algebra_with(graph, OP_MULTIPLY, a, number < left.bits ? 1ULL << number : 0);
    case OP_SHIFT_RIGHT:
        return number ? simplify_shifted_product(graph, is_signed, left, number) : a;
    case OP_OR: // compilers add to an aligned stack address this way
        if (algebra_is_address(graph, a, SYMBOL_STACK, &inner) && number < FRAME_ALIGNMENT)
            return algebra_address(graph, SYMBOL_STACK, inner | number);
        return number ? EXPR_NONE : a;
    case OP_AND: // before a 64-bit division, nvcc tests whether both operands fit 32 bits
        if (left.op == OP_OR && number == ~(uint64_t)UINT32_MAX && graph_node(graph, left.a).op != OP_OR &&
            graph_node(graph, left.b).op != OP_OR)
            return algebra_binary(graph, OP_OR, false, algebra_with(graph, OP_AND, left.a, number),
                                  algebra_with(graph, OP_AND, left.b, number));
        return number == bits_mask(left.bits) ? a : EXPR_NONE;
    case OP_EQUAL: // unoptimised C++ tests the address of a local for null
        return !number && algebra_is_address(graph, a, SYMBOL_STACK, &inner) ? EXPR_FALSE : EXPR_NONE;
    case OP_XOR:
        return number == bits_mask(left.bits) ? algebra_binary(graph, OP_SUBTRACT, false, b, a) : EXPR_NONE;
    default:
        return EXPR_NONE;
    }
}

static bool is_leaf(const struct graph *graph, expr id, enum op op, uint64_t number) {
    struct node node = graph_node(graph, id);
    if (node.op == OP_RESIZE && node.bits == 64 && graph_node(graph, node.a).bits == 32)
        node = graph_node(graph, node.a);
    return node.op == op && node.number == number;
}

// As one coordinate, the global id can be cut anywhere and divided by anything.
static expr recognise_global_id(struct graph *graph, expr product_id, expr thread) {
    struct node product = graph_node(graph, product_id);
    for (unsigned axis = 0; axis < 3 && product.op == OP_MULTIPLY; axis++) {
        unsigned block = COORDINATE_BLOCK + axis;
        if (is_leaf(graph, thread, OP_THREAD, COORDINATE_THREAD + axis) &&
            ((is_leaf(graph, product.a, OP_THREAD, block) && is_leaf(graph, product.b, OP_DIMENSION, axis)) ||
             (is_leaf(graph, product.b, OP_THREAD, block) && is_leaf(graph, product.a, OP_DIMENSION, axis))))
            return graph_leaf(graph, OP_THREAD, product.bits, COORDINATE_GLOBAL + axis);
    }
    return EXPR_NONE;
}

static expr recognise_sum(struct graph *graph, expr product, expr addend) {
    expr global_id = recognise_global_id(graph, product, addend);
    return global_id ? global_id : recognise_unsigned_factor(graph, product, addend);
}

static expr combine_conditions(struct graph *graph, enum op op, expr a, expr b) {
    if (op == OP_AND)
        return logic_and(graph, a, b);
    if (op == OP_OR)
        return logic_or(graph, a, b);
    return op == OP_XOR ? logic_select(graph, a, logic_not(graph, b), b) : graph_unknown(graph, 1);
}

expr algebra_binary(struct graph *graph, enum op op, bool is_signed, expr a, expr b) {
    unsigned bits = graph_node(graph, a).bits, result_bits = op == OP_LESS || op == OP_EQUAL ? 1 : bits;
    if (bits == 1)
        return combine_conditions(graph, op, a, b);
    uint64_t left, right, folded;
    bool left_known = graph_is_constant(graph, a, &left), right_known = graph_is_constant(graph, b, &right);
    is_signed &= !is_commutative(op) && op != OP_SUBTRACT && op != OP_SHIFT_LEFT;
    if (left_known && right_known && algebra_fold(op, bits, is_signed, left, right, &folded))
        return graph_constant(graph, result_bits, folded);
    if (is_commutative(op) && !right_known && (left_known || a > b))
        return algebra_binary(graph, op, is_signed, b, a);
    expr simpler = right_known ? simplify_with_constant(graph, op, is_signed, a, b) : EXPR_NONE;
    if (!simpler && op == OP_ADD && !(simpler = recognise_sum(graph, a, b)))
        simpler = recognise_sum(graph, b, a);
    if (simpler)
        return simpler;
    return graph_intern(graph, (struct node){.op = op, .bits = result_bits, .is_signed = is_signed, .a = a, .b = b});
}

expr algebra_with(struct graph *graph, enum op op, expr a, uint64_t number) {
    return algebra_binary(graph, op, false, a, graph_constant(graph, graph_node(graph, a).bits, number));
}

expr algebra_resize(struct graph *graph, expr a, unsigned bits, bool is_signed) {
    struct node node = graph_node(graph, a);
    if (node.bits == bits)
        return a;
    if (bits == 1)
        return logic_not(graph, algebra_with(graph, OP_EQUAL, a, 0));
    if (node.op == OP_CONSTANT)
        return graph_constant(graph, bits, is_signed ? (uint64_t)bits_signed(node.number, node.bits) : node.number);
    if (node.bits == 1)
        return algebra_select(graph, a, graph_constant(graph, bits, 1), graph_constant(graph, bits, 0));
    if (is_choice_of_constants(graph, node))
        return algebra_select(graph, node.a, algebra_resize(graph, node.b, bits, is_signed),
                              algebra_resize(graph, node.c, bits, is_signed));
    if (bits < node.bits && node.op == OP_RESIZE)
        return algebra_resize(graph, node.a, bits, node.is_signed);
    if (bits < node.bits && node.op == OP_ARGUMENT && bits % 8 == 0)
        return algebra_argument(graph, node.a, bits);
    return graph_intern(
        graph, (struct node){.op = OP_RESIZE, .bits = bits, .is_signed = is_signed && bits > node.bits, .a = a});
}

expr algebra_select(struct graph *graph, expr condition, expr then, expr otherwise) {
    if (condition == EXPR_TRUE || then == otherwise)
        return then;
    if (condition == EXPR_FALSE)
        return otherwise;
    uint8_t bits = graph_node(graph, then).bits;
    if (bits == 1)
        return logic_select(graph, condition, then, otherwise);
    return graph_intern(graph, (struct node){.op = OP_SELECT, .bits = bits, .a = condition, .b = then, .c = otherwise});
}

expr algebra_argument(struct graph *graph, expr offset, unsigned bits) {
    return graph_intern(graph, (struct node){.op = OP_ARGUMENT, .bits = bits, .a = offset});
}

expr algebra_extract(struct graph *graph, expr whole, unsigned first_bit, unsigned bits) {
    struct node node = graph_node(graph, whole);
    if (node.op == OP_ARGUMENT && first_bit % 8 == 0 && bits % 8 == 0 && first_bit + bits <= node.bits)
        return algebra_argument(graph, algebra_with(graph, OP_ADD, node.a, first_bit / 8), bits);
    return algebra_resize(graph, algebra_with(graph, OP_SHIFT_RIGHT, whole, first_bit), bits, false);
}

// What `piece` was cut from at `first_bit`, if anything.
static expr source_of_piece(const struct graph *graph, struct node piece, unsigned first_bit) {
    if (piece.op != OP_RESIZE || graph_node(graph, piece.a).bits < first_bit + piece.bits)
        return EXPR_NONE;
    struct node shift = graph_node(graph, piece.a);
    uint64_t amount;
    if (!first_bit)
        return piece.a;
    bool matches = shift.op == OP_SHIFT_RIGHT && graph_is_constant(graph, shift.b, &amount) && amount == first_bit;
    return matches ? shift.a : EXPR_NONE;
}

// Structs are copied in pieces of any size, and a pointer has to come out as the pointer that went in.
expr algebra_join(struct graph *graph, expr low, expr high) {
    struct node first = graph_node(graph, low), second = graph_node(graph, high);
    unsigned bits = first.bits + second.bits;
    if (first.op == OP_ARGUMENT && second.op == OP_ARGUMENT &&
        algebra_with(graph, OP_ADD, first.a, first.bits / 8) == second.a)
        return algebra_argument(graph, first.a, bits);
    expr whole = source_of_piece(graph, first, 0);
    if (whole && whole == source_of_piece(graph, second, first.bits))
        return algebra_resize(graph, whole, bits, false);
    expr shifted = algebra_with(graph, OP_SHIFT_LEFT, algebra_resize(graph, high, bits, false), first.bits);
    return algebra_binary(graph, OP_ADD, false, algebra_resize(graph, low, bits, false), shifted);
}

expr algebra_address(struct graph *graph, unsigned symbol, uint64_t offset) {
    return algebra_with(graph, OP_ADD, graph_leaf(graph, OP_SYMBOL, 64, symbol), offset);
}

expr algebra_shared_address(struct graph *graph) {
    return algebra_binary(graph, OP_ADD, false, algebra_address(graph, SYMBOL_SHARED, 0), graph_unknown(graph, 64));
}

bool algebra_is_address(const struct graph *graph, expr id, unsigned symbol, uint64_t *offset) {
    struct node node = graph_node(graph, id);
    if (node.op == OP_ADD && graph_is_constant(graph, node.b, offset))
        node = graph_node(graph, node.a);
    else
        *offset = 0;
    return node.op == OP_SYMBOL && node.number == symbol;
}
