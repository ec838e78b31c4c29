#include "kernel/analysis/origins.h"

#include "kernel/analysis/algebra.h"

enum { MOST_VISITS = 512 };

struct search {
    struct expr_table *exprs;
    const struct pointer_test *test;
    struct origins found;
    struct {
        expr id;
        bool has_origin;
    } seen[MOST_VISITS];
    unsigned seen_count;
};

static bool add_origin(struct origins *found, int32_t origin) {
    for (unsigned i = 0; i < found->count; i++)
        if (found->items[i] == origin)
            return true;
    if (found->count == MOST_ORIGINS)
        return false;
    found->items[found->count++] = origin;
    return true;
}

static bool add_stack_offset(struct origins *found, uint64_t offset) {
    if (!found->in_stack || offset < found->lowest_in_stack)
        found->lowest_in_stack = offset;
    if (offset > found->highest_in_stack)
        found->highest_in_stack = offset;
    return found->in_stack = true;
}

static bool has_origin(struct search *search, expr id);

// A null pointer is never followed, so it leaves the other choices in no doubt.
static bool choice_has_origin(struct search *search, expr id) {
    uint64_t number;
    return (expr_is_constant(search->exprs, id, &number) && !number) || has_origin(search, id);
}

static bool operands_have_origin(struct search *search, struct expression expression) {
    uint64_t offset;
    bool first;
    switch (expression.op) {
    case OP_SYMBOL:
        search->found.in_shared |= expression.number == SYMBOL_SHARED;
        search->found.in_arguments |= expression.number == SYMBOL_ARGUMENTS;
        return expression.number < SYMBOL_FIRST_VARIABLE ||
               add_origin(&search->found, origin_of_symbol(expression.number));
    case OP_ARGUMENT:
        return expr_is_constant(search->exprs, expression.a, &offset) && offset < INT32_MAX &&
               (!search->test || search->test->passes(search->test->context, offset)) &&
               add_origin(&search->found, origin_of_word(offset));
    case OP_ADD:
    case OP_AND:
    case OP_OR:
        first = has_origin(search, expression.a);
        return has_origin(search, expression.b) || first;
    case OP_SUBTRACT: // a distance between pointers is a number, but only a launch tells which arguments are pointers
        first = has_origin(search, expression.a);
        return first && !(search->test && has_origin(search, expression.b));
    case OP_AT:
        return has_origin(search, expression.a);
    case OP_SELECT:
        first = choice_has_origin(search, expression.b);
        return choice_has_origin(search, expression.c) && first;
    case OP_CARRIED:
    case OP_MINIMUM:
    case OP_MAXIMUM:
        first = has_origin(search, expression.a);
        return (!expression.b || has_origin(search, expression.b)) && first;
    default:
        return false;
    }
}

// Whether every value that it can take has one.
static bool has_origin(struct search *search, expr id) {
    struct expression expression = expr_get(search->exprs, id);
    uint64_t offset;
    if (expression.bits != 64 || expression.op == OP_CONSTANT)
        return false;
    if (algebra_is_address(search->exprs, id, SYMBOL_STACK, &offset))
        return add_stack_offset(&search->found, offset);
    if (!expr_first_visit(search->exprs, id)) {
        for (unsigned i = search->seen_count; i--;)
            if (search->seen[i].id == id)
                return search->seen[i].has_origin;
    }
    if (search->seen_count == MOST_VISITS) {
        search->found.incomplete = true;
        return false;
    }
    unsigned slot = search->seen_count++;
    search->seen[slot].id = id;
    search->seen[slot].has_origin = true; // a cycle through a loop adds no choice of its own
    return search->seen[slot].has_origin = operands_have_origin(search, expression);
}

struct origins origins_find(struct expr_table *exprs, expr address, const struct pointer_test *test) {
    struct search search; // `seen` is large, and filled as it goes
    search.exprs = exprs;
    search.test = test;
    search.found = (struct origins){0};
    search.seen_count = 0;
    expr_begin_visit(exprs);
    bool certain = has_origin(&search, address);
    search.found.incomplete |= !certain;
    if (!test)
        expr_spend(exprs, search.seen_count);
    return search.found;
}
