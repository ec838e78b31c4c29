#include "kernel/analysis/expressions.h"

#include "base/hash.h"

enum { MOST_EXPRESSIONS = 1 << 19, MOST_WORK = 1 << 24, DECISIONS = 1 << 10, DEEPEST_DECISION = 2048 };

// A remembered result of logic_select.
struct decision {
    expr condition, then, otherwise, result;
};

void expr_table_init(struct expr_table *exprs) {
    *exprs = (struct expr_table){.decisions = alloc_zeroed(DECISIONS * sizeof(struct decision))};
    ARRAY_PUSH(exprs->loops, (struct loop){.is_open = true});
    ARRAY_PUSH(exprs->all, (struct expression){.op = OP_UNKNOWN, .bits = 64});
    expr_constant(exprs, 1, 0);
    expr_constant(exprs, 1, 1);
}

static void drop_tables(struct expr_table *exprs) {
    free(exprs->buckets);
    free(exprs->decisions);
    exprs->buckets = NULL;
    exprs->decisions = NULL;
}

void expr_table_free(struct expr_table *exprs) {
    drop_tables(exprs);
    ARRAY_FREE(exprs->all);
    ARRAY_FREE(exprs->loops);
}

bool expr_spend(struct expr_table *exprs, size_t work) {
    exprs->work += work;
    exprs->exhausted |= exprs->work > MOST_WORK || exprs->all.count > MOST_EXPRESSIONS;
    return !exprs->exhausted;
}

static unsigned own_dependence(const struct expression *expression) {
    switch (expression->op) {
    case OP_THREAD:
        return 1U << expression->number;
    case OP_ITERATION:
    case OP_CARRIED:
        return DEPENDS_ON_ITERATION;
    case OP_UNKNOWN:
        return DEPENDS_ON_UNKNOWN;
    default:
        return 0;
    }
}

void expr_find_dependence(struct expr_table *exprs) {
    struct expression *expressions = exprs->all.items;
    // Carried values refer to later expressions, so one pass is not enough.
    for (bool changed = true; changed && expr_spend(exprs, exprs->all.count / 4);) {
        changed = false;
        for (struct expression *expression = expressions + 1; expression < expressions + exprs->all.count;
             expression++) {
            unsigned depends = own_dependence(expression);
            if (expression->op == OP_CARRIED && expression->c)
                depends |= expressions[expression->c].depends;
            else if (expression->op == OP_UNKNOWN)
                depends |= expressions[expression->source].depends;
            else
                depends |= expressions[expression->a].depends | expressions[expression->b].depends |
                           expressions[expression->c].depends;
            changed |= (depends & ~expression->depends) != 0;
            expression->depends |= depends;
        }
    }
}

void expr_table_finish(struct expr_table *exprs) {
    drop_tables(exprs);
    expr_find_dependence(exprs);
}

void expr_search(struct expr_table *exprs, expr root, expr oldest, bool (*descend)(void *, expr), void *context) {
    ARRAY(expr) waiting = {0};
    ARRAY_PUSH(waiting, root);
    while (waiting.count) {
        expr id = waiting.items[--waiting.count];
        if (!id || id < oldest || !expr_first_visit(exprs, id) || !expr_spend(exprs, 1) || !descend(context, id))
            continue;
        struct expression expression = expr_get(exprs, id);
        ARRAY_PUSH(waiting, expression.a);
        ARRAY_PUSH(waiting, expression.b);
        ARRAY_PUSH(waiting, expression.c);
    }
    ARRAY_FREE(waiting);
}

static bool same_expression(const struct expression *a, const struct expression *b) {
    return a->op == b->op && a->a == b->a && a->b == b->b && a->c == b->c && a->number == b->number &&
           a->bits == b->bits && a->is_signed == b->is_signed;
}

static expr *bucket_for(struct expr_table *exprs, const struct expression *expression) {
    uint64_t hash = hash_word(hash_word(expression->number, (uint64_t)expression->a << 32 | expression->b),
                              (uint64_t)expression->c << 32 | (unsigned)(expression->op << 8 | expression->bits));
    for (;; hash++) {
        expr *bucket = &exprs->buckets[hash & (exprs->bucket_count - 1)];
        if (!*bucket || same_expression(&exprs->all.items[*bucket], expression))
            return bucket;
    }
}

static void grow_buckets(struct expr_table *exprs) {
    expr *old = exprs->buckets;
    size_t old_count = exprs->bucket_count;
    for (exprs->bucket_count = 256; exprs->bucket_count < 4 * exprs->all.count;)
        exprs->bucket_count *= 2;
    exprs->buckets = alloc_zeroed(exprs->bucket_count * sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *bucket_for(exprs, &exprs->all.items[old[i]]) = old[i];
    free(old);
}

static uint32_t innermost_loop(const struct expr_table *exprs, const struct expression *expression) {
    const struct loop *loops = exprs->loops.items;
    if (expression->op == OP_ITERATION)
        return (uint32_t)expression->number;
    if (expression->op == OP_LAST || expression->op == OP_AT)
        return loops[expression->number].parent;
    uint32_t loop = exprs->all.items[expression->a].loop;
    uint32_t others[] = {exprs->all.items[expression->b].loop, exprs->all.items[expression->c].loop};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        loop = loops[others[i]].depth > loops[loop].depth ? others[i] : loop;
    return loop;
}

static expr append(struct expr_table *exprs, struct expression expression) {
    expr_spend(exprs, 1);
    ARRAY_PUSH(exprs->all, expression);
    return (expr)exprs->all.count - 1;
}

expr expr_intern(struct expr_table *exprs, struct expression expression) {
    if (2 * exprs->all.count >= exprs->bucket_count)
        grow_buckets(exprs);
    expr *bucket = bucket_for(exprs, &expression);
    if (!*bucket) {
        expression.loop = innermost_loop(exprs, &expression);
        expression.visit = 0;
        *bucket = append(exprs, expression);
    }
    return *bucket;
}

expr expr_fresh(struct expr_table *exprs, struct expression expression) {
    expression.loop = exprs->open_loop;
    return append(exprs, expression);
}

expr expr_leaf(struct expr_table *exprs, enum op op, unsigned bits, uint64_t number) {
    return expr_intern(exprs, (struct expression){.op = op, .bits = bits, .number = number});
}

expr expr_constant(struct expr_table *exprs, unsigned bits, uint64_t number) {
    return expr_leaf(exprs, OP_CONSTANT, bits, number & bits_mask(bits));
}

expr expr_unknown(struct expr_table *exprs, unsigned bits) {
    return expr_fresh(exprs, (struct expression){.op = OP_UNKNOWN, .bits = bits});
}

bool expr_is_constant(const struct expr_table *exprs, expr id, uint64_t *number) {
    *number = exprs->all.items[id].number;
    return exprs->all.items[id].op == OP_CONSTANT;
}

// The test that a diagram makes first. Older tests come first, so a guard is decided before what it guards.
static expr first_test(const struct expr_table *exprs, expr diagram) {
    const struct expression *expression = &exprs->all.items[diagram];
    return expression->op == OP_CONSTANT ? UINT32_MAX : expression->op == OP_SELECT ? expression->a : diagram;
}

static expr given(const struct expr_table *exprs, expr diagram, expr test, bool outcome) {
    const struct expression *expression = &exprs->all.items[diagram];
    if (diagram == test)
        return outcome ? EXPR_TRUE : EXPR_FALSE;
    return expression->op != OP_SELECT || expression->a != test ? diagram : outcome ? expression->b : expression->c;
}

static expr decide(struct expr_table *exprs, expr condition, expr then, expr otherwise, unsigned depth) {
    if (condition == EXPR_TRUE || then == otherwise)
        return then;
    if (condition == EXPR_FALSE)
        return otherwise;
    if (then == EXPR_TRUE && otherwise == EXPR_FALSE)
        return condition;
    struct decision *known = &exprs->decisions[hash_word(condition, (uint64_t)then << 32 | otherwise) % DECISIONS];
    if (known->condition == condition && known->then == then && known->otherwise == otherwise)
        return known->result;
    exprs->exhausted |= depth > DEEPEST_DECISION;
    if (!expr_spend(exprs, 2))
        return EXPR_FALSE;

    expr test = first_test(exprs, condition), others[] = {first_test(exprs, then), first_test(exprs, otherwise)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        test = others[i] < test ? others[i] : test;
    expr branches[2];
    for (int outcome = 0; outcome <= 1; outcome++)
        branches[outcome] = decide(exprs, given(exprs, condition, test, outcome), given(exprs, then, test, outcome),
                                   given(exprs, otherwise, test, outcome), depth + 1);
    expr result = branches[0];
    if (branches[1] == EXPR_TRUE && branches[0] == EXPR_FALSE)
        result = test;
    else if (branches[1] != branches[0])
        result = expr_intern(
            exprs, (struct expression){.op = OP_SELECT, .bits = 1, .a = test, .b = branches[1], .c = branches[0]});
    *known = (struct decision){condition, then, otherwise, result};
    return result;
}

expr logic_select(struct expr_table *exprs, expr condition, expr then, expr otherwise) {
    return decide(exprs, condition, then, otherwise, 0);
}
