#include "kernel/analysis/loops.h"

#include "kernel/analysis/algebra.h"

enum { STEP_SEARCH_BUDGET = 512 };

uint32_t loop_open(struct expr_table *exprs, expr entered) {
    uint32_t depth = exprs->loops.items[exprs->open_loop].depth + 1;
    exprs->exhausted |= depth > DEEPEST_LOOP;
    ARRAY_PUSH(exprs->loops, (struct loop){.parent = exprs->open_loop,
                                           .depth = depth,
                                           .first_expr = (expr)exprs->all.count,
                                           .entered = entered,
                                           .is_open = true});
    return exprs->open_loop = (uint32_t)exprs->loops.count - 1;
}

void loop_close(struct expr_table *exprs, expr continues) {
    struct loop *loop = &exprs->loops.items[exprs->open_loop];
    loop->last =
        expr_intern(exprs, (struct expression){.op = OP_LAST, .bits = 64, .a = continues, .number = exprs->open_loop});
    loop->is_open = false;
    exprs->open_loop = loop->parent;
}

expr loop_start_value(struct expr_table *exprs, expr initial) {
    uint8_t bits = expr_get(exprs, initial).bits;
    return expr_fresh(exprs,
                      (struct expression){.op = OP_CARRIED, .bits = bits, .a = initial, .number = exprs->open_loop});
}

static expr in_last_iteration(struct expr_table *exprs, uint32_t loop, expr value) {
    uint8_t bits = expr_get(exprs, value).bits;
    if (expr_get(exprs, value).loop != loop)
        return value;
    return expr_intern(
        exprs,
        (struct expression){.op = OP_AT, .bits = bits, .a = value, .b = exprs->loops.items[loop].last, .number = loop});
}

expr loop_exit_value(struct expr_table *exprs, expr value) {
    for (uint32_t loop; !exprs->loops.items[loop = expr_get(exprs, value).loop].is_open;)
        value = in_last_iteration(exprs, loop, value);
    return value;
}

struct variance_search {
    const struct expr_table *exprs;
    bool varies;
};

static bool look_for_variance(void *context, expr id) {
    struct variance_search *search = context;
    struct expression expression = expr_get(search->exprs, id);
    bool is_loops_own = expression.op == OP_CARRIED || expression.op == OP_ITERATION;
    search->varies |= expression.op == OP_UNKNOWN || (is_loops_own && expression.number == search->exprs->open_loop);
    return !search->varies;
}

static bool is_invariant(struct expr_table *exprs, expr value) {
    struct variance_search search = {.exprs = exprs};
    expr_begin_visit(exprs);
    expr_search(exprs, value, exprs->loops.items[exprs->open_loop].first_expr, look_for_variance, &search);
    return !search.varies;
}

// `value` minus `carried`, if that shows in its form; else EXPR_NONE.
static expr step_from(struct expr_table *exprs, expr carried, expr value, int *budget) {
    struct expression expression = expr_get(exprs, value);
    if (value == carried)
        return expr_constant(exprs, expression.bits, 0);
    if (value < carried || --*budget < 0)
        return EXPR_NONE;
    expr step, other;
    switch (expression.op) {
    case OP_ADD:
        if ((step = step_from(exprs, carried, expression.a, budget)))
            return algebra_binary(exprs, OP_ADD, false, step, expression.b);
        step = step_from(exprs, carried, expression.b, budget);
        return step ? algebra_binary(exprs, OP_ADD, false, step, expression.a) : EXPR_NONE;
    case OP_SUBTRACT:
        step = step_from(exprs, carried, expression.a, budget);
        return step ? algebra_binary(exprs, OP_SUBTRACT, false, step, expression.b) : EXPR_NONE;
    case OP_SELECT:
        step = step_from(exprs, carried, expression.b, budget);
        other = step ? step_from(exprs, carried, expression.c, budget) : EXPR_NONE;
        return other ? algebra_select(exprs, expression.a, step, other) : EXPR_NONE;
    case OP_CARRIED: // of an inner loop that goes on from this one's value
        return expression.c && expression.number != exprs->open_loop ? step_from(exprs, carried, expression.c, budget)
                                                                     : EXPR_NONE;
    case OP_AT:
        step = step_from(exprs, carried, expression.a, budget);
        return step ? in_last_iteration(exprs, (uint32_t)expression.number, step) : EXPR_NONE;
    default:
        return EXPR_NONE;
    }
}

static expr progression(struct expr_table *exprs, expr initial, expr step) {
    expr iteration = expr_leaf(exprs, OP_ITERATION, expr_get(exprs, initial).bits, exprs->open_loop);
    return algebra_binary(exprs, OP_ADD, false, initial, algebra_binary(exprs, OP_MULTIPLY, false, iteration, step));
}

static expr invariant_step(struct expr_table *exprs, expr carried, expr next) {
    int budget = STEP_SEARCH_BUDGET;
    expr step = step_from(exprs, carried, next, &budget);
    return step && is_invariant(exprs, step) ? step : EXPR_NONE;
}

// An int counter that is compared with a size_t is kept extended, and cut again for each addition.
static expr extended_progression(struct expr_table *exprs, expr carried, expr initial, expr next) {
    struct expression extension = expr_get(exprs, next);
    unsigned bits = expr_get(exprs, extension.a).bits;
    if (extension.op != OP_RESIZE || bits > extension.bits)
        return EXPR_NONE;
    expr step = invariant_step(exprs, algebra_resize(exprs, carried, bits, false), extension.a);
    if (!step)
        return EXPR_NONE;
    expr narrow = algebra_resize(exprs, initial, bits, false);
    expr later = algebra_resize(exprs, progression(exprs, narrow, step), extension.bits, extension.is_signed);
    if (algebra_resize(exprs, narrow, extension.bits, extension.is_signed) == initial)
        return later;
    expr is_first = algebra_with(exprs, OP_EQUAL, expr_leaf(exprs, OP_ITERATION, 64, exprs->open_loop), 0);
    return algebra_select(exprs, is_first, initial, later);
}

void loop_carry(struct expr_table *exprs, expr carried, expr next) {
    struct expression expression = expr_get(exprs, carried);
    expr closed = next == carried ? expression.a : EXPR_NONE;
    if (!closed && expression.bits > 1) {
        expr step = invariant_step(exprs, carried, next);
        closed =
            step ? progression(exprs, expression.a, step) : extended_progression(exprs, carried, expression.a, next);
    }
    exprs->all.items[carried].b = next;
    exprs->all.items[carried].c = closed;
}
