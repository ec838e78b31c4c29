// Instructions that compute. Whatever is not here, or has a modifier that is not handled, gives an unknown result.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/origins.h"
#include "kernel/analysis/walk.h"

static struct ptx_type type_of(const struct step *step) {
    return step->opcode->types[0];
}

static expr source(const struct step *step, unsigned position) {
    return step_source(step, position, type_of(step).bits);
}

static void set_result(const struct step *step, expr value) {
    step_write(step, step_operand(step, 0, 0), value, type_of(step).is_signed);
}

// Unless it works on plain integers, this makes the results unknown and returns false.
static bool require_integers(const struct step *step) {
    const struct ptx_opcode *opcode = step->opcode;
    bool plain = type_of(step).is_integer && (!opcode->types[1].bits || opcode->types[1].is_integer) &&
                 !step_operand(step, 0, 1) && !ptx_opcode_has(opcode, "sat") && !ptx_opcode_has(opcode, "relu");
    if (!plain)
        step_write_unknown(step);
    return plain;
}

static void run_binary(const struct step *step) {
    enum op op = step->opcode->handler->op;
    if (!require_integers(step))
        return;
    expr a = source(step, 1);
    expr b = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT ? step_source(step, 2, 32) : source(step, 2);
    set_result(step, algebra_binary(step->exprs, op, type_of(step).is_signed, a, b));
}

static void run_not(const struct step *step) {
    if (require_integers(step))
        set_result(step, algebra_with(step->exprs, OP_XOR, source(step, 1), UINT64_MAX));
}

static void run_negate(const struct step *step) {
    if (require_integers(step))
        set_result(step, algebra_with(step->exprs, OP_MULTIPLY, source(step, 1), UINT64_MAX));
}

static void run_absolute(const struct step *step) {
    if (!require_integers(step))
        return;
    expr value = source(step, 1), negated = algebra_with(step->exprs, OP_MULTIPLY, value, UINT64_MAX);
    set_result(step, algebra_binary(step->exprs, OP_MAXIMUM, true, value, negated));
}

// mul and mad, and their 24-bit forms.
static void run_multiply(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    struct ptx_type type = type_of(step);
    bool is_high = ptx_opcode_has(step->opcode, "hi"), is_wide = ptx_opcode_has(step->opcode, "wide");
    bool is_24_bit = strchr(step->opcode->name, '2');
    if (type.bits < 16 || (is_24_bit && is_high) || (is_wide && type.bits > 32)) {
        step_write_unknown(step);
        return;
    }
    if (!require_integers(step))
        return;
    unsigned bits = is_wide ? 2 * type.bits : type.bits;
    expr a = algebra_resize(exprs, step_source(step, 1, is_24_bit ? 24 : type.bits), bits, type.is_signed);
    expr b = algebra_resize(exprs, step_source(step, 2, is_24_bit ? 24 : type.bits), bits, type.is_signed);
    expr product =
        is_high ? algebra_product_top(exprs, type.is_signed, a, b) : algebra_binary(exprs, OP_MULTIPLY, false, a, b);
    if (step->opcode->handler->op == OP_ADD)
        product = algebra_binary(exprs, OP_ADD, false, product, step_source(step, 3, bits));
    set_result(step, product);
}

static void run_convert(const struct step *step) {
    struct ptx_type from = step->opcode->types[1];
    if (!from.bits)
        step_write_unknown(step);
    else if (require_integers(step))
        set_result(step,
                   algebra_resize(step->exprs, step_source(step, 1, from.bits), type_of(step).bits, from.is_signed));
}

// We give an object the same address in every space, so this changes nothing but what is known of its origin.
static void run_convert_address(const struct step *step) {
    bool is_shared = step->opcode->spaces[0] == SPACE_SHARED || ptx_opcode_is(step->opcode, "mapa");
    set_result(step, is_shared ? algebra_shared_address(step->exprs) : step_source(step, 1, 64));
}

static void run_space_test(const struct step *step) {
    struct origins origins = origins_find(step->exprs, step_source(step, 1, 64), NULL);
    enum ptx_space space = step->opcode->spaces[0];
    bool may_be =
        origins.incomplete || origins.in_arguments || (space == SPACE_LOCAL ? origins.in_stack : origins.in_shared);
    if ((space == SPACE_LOCAL || space == SPACE_SHARED) && !may_be)
        set_result(step, EXPR_FALSE);
    else
        step_write_unknown(step);
}

static unsigned member_count(const struct step *step, unsigned position) {
    unsigned count = 0;
    while (count <= 8 && step_operand(step, position, count))
        count++;
    return count;
}

static void run_move(const struct step *step) {
    unsigned bits = type_of(step).bits, results = member_count(step, 0), sources = member_count(step, 1);
    unsigned pieces = results * sources;
    if (!bits || bits > 64 || step->opcode->vector_length > 1 || (results != 1 && sources != 1) || !pieces ||
        (pieces > 1 && bits % (8 * pieces))) {
        step_write_unknown(step);
        return;
    }
    expr value = step_source(step, 1, bits / sources);
    for (unsigned i = 1; i < sources; i++)
        value = algebra_join(step->exprs, value, step_read(step, step_operand(step, 1, i), bits / sources));
    for (unsigned i = 0; i < results; i++)
        step_write(step, step_operand(step, 0, i),
                   results == 1 ? value : algebra_extract(step->exprs, value, i * bits / results, bits / results),
                   false);
}

static void run_select(const struct step *step) {
    speculation_undo(step, step_source(step, 3, 1));
    if (!type_of(step).bits || type_of(step).bits > 64)
        step_write_unknown(step);
    else
        set_result(step, algebra_select(step->exprs, step_source(step, 3, 1), source(step, 1), source(step, 2)));
}

static bool constant_source(const struct step *step, unsigned position, uint64_t *number) {
    return expr_is_constant(step->exprs, step_source(step, position, 32), number);
}

static bool require_constant_field(const struct step *step, unsigned position, uint64_t *first, uint64_t *length) {
    if (constant_source(step, position, first) && constant_source(step, position + 1, length) && *length &&
        *first + *length <= type_of(step).bits)
        return require_integers(step);
    step_write_unknown(step);
    return false;
}

static void run_extract_field(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    struct ptx_type type = type_of(step);
    uint64_t first, length;
    if (!require_constant_field(step, 2, &first, &length))
        return;
    expr field = algebra_with(exprs, OP_AND, algebra_with(exprs, OP_SHIFT_RIGHT, source(step, 1), first),
                              bits_mask((unsigned)length));
    if (type.is_signed) {
        expr sign = algebra_with(exprs, OP_AND, field, 1ULL << (length - 1));
        field = algebra_binary(exprs, OP_SUBTRACT, false, field, algebra_with(exprs, OP_MULTIPLY, sign, 2));
    }
    set_result(step, field);
}

static void run_insert_field(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    uint64_t first, length;
    if (!require_constant_field(step, 3, &first, &length))
        return;
    uint64_t mask = bits_mask((unsigned)length);
    expr field = algebra_with(exprs, OP_SHIFT_LEFT, algebra_with(exprs, OP_AND, source(step, 1), mask), first);
    expr rest = algebra_with(exprs, OP_AND, source(step, 2), ~(mask << first));
    set_result(step, algebra_binary(exprs, OP_ADD, false, field, rest));
}

// The outcomes for which the comparison holds, or 0.
static unsigned comparison_outcomes(const struct ptx_opcode *opcode) {
    enum { LT = FLOAT_LESS, EQ = FLOAT_EQUAL, GT = FLOAT_GREATER, UN = FLOAT_UNORDERED };
    static const struct {
        const char *name;
        unsigned outcomes;
    } COMPARISONS[] = {
        {"eq", EQ},
        {"ne", LT | GT},
        {"lt", LT},
        {"ge", GT | EQ},
        {"gt", GT},
        {"le", LT | EQ},
        {"lo", LT},
        {"ls", LT | EQ},
        {"hi", GT},
        {"hs", GT | EQ},
        {"equ", EQ | UN},
        {"neu", LT | GT | UN},
        {"ltu", LT | UN},
        {"leu", LT | EQ | UN},
        {"gtu", GT | UN},
        {"nan", UN},
        {"geu", GT | EQ | UN},
        {"num", LT | EQ | GT},
    };
    for (size_t i = 0; i < COUNT_OF(COMPARISONS); i++)
        if (ptx_opcode_has(opcode, COMPARISONS[i].name))
            return COMPARISONS[i].outcomes;
    return 0;
}

static expr compare_integers(struct expr_table *exprs, unsigned outcomes, bool is_signed, expr a, expr b) {
    switch (outcomes) {
    case FLOAT_EQUAL:
        return algebra_binary(exprs, OP_EQUAL, false, a, b);
    case FLOAT_LESS:
        return algebra_binary(exprs, OP_LESS, is_signed, a, b);
    case FLOAT_GREATER:
        return algebra_binary(exprs, OP_LESS, is_signed, b, a);
    case FLOAT_LESS | FLOAT_GREATER:
    case FLOAT_LESS | FLOAT_EQUAL:
    case FLOAT_GREATER | FLOAT_EQUAL:
        return logic_not(
            exprs, compare_integers(exprs, outcomes ^ (FLOAT_LESS | FLOAT_EQUAL | FLOAT_GREATER), is_signed, a, b));
    default:
        return expr_unknown(exprs, 1);
    }
}

static void run_compare(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    const struct ptx_opcode *opcode = step->opcode;
    struct ptx_type type = type_of(step);
    unsigned outcomes = comparison_outcomes(opcode);
    if (!outcomes || (!type.is_integer && !ptx_opcode_has(opcode, "f32") && !ptx_opcode_has(opcode, "f64")) ||
        type.bits > 64) {
        step_write_unknown(step);
        return;
    }
    expr a = source(step, 1), b = source(step, 2);
    expr holds =
        type.is_integer
            ? compare_integers(exprs, outcomes, type.is_signed, a, b)
            : expr_intern(exprs,
                          (struct expression){.op = OP_FLOAT_TEST, .bits = 1, .a = a, .b = b, .number = outcomes});
    expr other = step_operand(step, 3, 0) ? step_source(step, 3, 1) : EXPR_NONE;
    enum op op = ptx_opcode_has(opcode, "and") ? OP_AND : ptx_opcode_has(opcode, "or") ? OP_OR : OP_XOR;
    for (unsigned i = 0; i < 2 && step_operand(step, 0, i); i++) {
        expr result = i ? logic_not(exprs, holds) : holds;
        step_write(step, step_operand(step, 0, i), other ? algebra_binary(exprs, op, false, result, other) : result,
                   false);
    }
}

// Kernels broadcast their warp's index to tell the compiler that all lanes agree on it. Other shuffles are unknown.
static void run_shuffle(const struct step *step) {
    struct expr_table *exprs = step->exprs;
    expr value = step_source(step, 1, 32);
    struct expression expression = expr_get(exprs, value);
    uint64_t shift;
    step_write_unknown(step);
    if (expression.op != OP_SHIFT_RIGHT || expression.a != expr_leaf(exprs, OP_THREAD, 32, COORDINATE_THREAD) ||
        !expr_is_constant(exprs, expression.b, &shift) || shift < 5)
        return;
    expr partial_warp = algebra_with(exprs, OP_AND, expr_leaf(exprs, OP_DIMENSION, 32, 0), 31);
    set_result(step,
               algebra_select(exprs, algebra_with(exprs, OP_EQUAL, partial_warp, 0), value, expr_unknown(exprs, 32)));
}

const struct handler ARITHMETIC_HANDLERS[] = {
    {"add", run_binary, OP_ADD},
    {"sub", run_binary, OP_SUBTRACT},
    {"div", run_binary, OP_DIVIDE},
    {"rem", run_binary, OP_REMAINDER},
    {"min", run_binary, OP_MINIMUM},
    {"max", run_binary, OP_MAXIMUM},
    {"and", run_binary, OP_AND},
    {"or", run_binary, OP_OR},
    {"xor", run_binary, OP_XOR},
    {"shl", run_binary, OP_SHIFT_LEFT},
    {"shr", run_binary, OP_SHIFT_RIGHT},
    {"mul", run_multiply, OP_MULTIPLY},
    {"mul24", run_multiply, OP_MULTIPLY},
    {"mad", run_multiply, OP_ADD},
    {"mad24", run_multiply, OP_ADD},
    {"not", .run = run_not},
    {"neg", .run = run_negate},
    {"abs", .run = run_absolute},
    {"mov", .run = run_move},
    {"cvt", .run = run_convert},
    {"cvta", .run = run_convert_address},
    {"mapa", .run = run_convert_address},
    {"isspacep", .run = run_space_test},
    {"selp", .run = run_select},
    {"setp", .run = run_compare},
    {"bfe", .run = run_extract_field},
    {"bfi", .run = run_insert_field},
    {"shfl", .run = run_shuffle},
    {0},
};
