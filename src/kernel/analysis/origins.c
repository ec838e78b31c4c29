#include "kernel/analysis/origins.h"

#include "kernel/analysis/algebra.h"

enum { MOST_VISITS = 512 };

struct search {
    struct graph *graph;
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
    return (graph_is_constant(search->graph, id, &number) && !number) || has_origin(search, id);
}

static bool node_has_origin(struct search *search, struct node node) {
    uint64_t offset;
    bool first;
    switch (node.op) {
    case OP_SYMBOL:
        search->found.in_shared |= node.number == SYMBOL_SHARED;
        search->found.in_arguments |= node.number == SYMBOL_ARGUMENTS;
        return node.number < SYMBOL_FIRST_VARIABLE || add_origin(&search->found, origin_of_symbol(node.number));
    case OP_ARGUMENT:
        return graph_is_constant(search->graph, node.a, &offset) && offset < INT32_MAX &&
               (!search->test || search->test->passes(search->test->context, offset)) &&
               add_origin(&search->found, origin_of_word(offset));
    case OP_ADD:
    case OP_AND:
    case OP_OR:
        first = has_origin(search, node.a);
        return has_origin(search, node.b) || first;
    case OP_SUBTRACT:
    case OP_AT:
        return has_origin(search, node.a);
    case OP_SELECT:
        first = choice_has_origin(search, node.b);
        return choice_has_origin(search, node.c) && first;
    case OP_CARRIED:
    case OP_MINIMUM:
    case OP_MAXIMUM:
        first = has_origin(search, node.a);
        return (!node.b || has_origin(search, node.b)) && first;
    default:
        return false;
    }
}

// Whether every value that it can take has one.
static bool has_origin(struct search *search, expr id) {
    struct node node = graph_node(search->graph, id);
    uint64_t offset;
    if (node.bits != 64 || node.op == OP_CONSTANT)
        return false;
    if (algebra_is_address(search->graph, id, SYMBOL_STACK, &offset))
        return add_stack_offset(&search->found, offset);
    if (!graph_first_visit(search->graph, id)) {
        for (unsigned i = search->seen_count; i--;)
            if (search->seen[i].id == id)
                return search->seen[i].has_origin;
    }
    if (search->seen_count == MOST_VISITS) {
        search->found.stray = true;
        return false;
    }
    unsigned slot = search->seen_count++;
    search->seen[slot].id = id;
    search->seen[slot].has_origin = true; // a cycle through a loop adds no choice of its own
    return search->seen[slot].has_origin = node_has_origin(search, node);
}

struct origins origins_find(struct graph *graph, expr address, const struct pointer_test *test) {
    struct search search; // `seen` is large, and filled as it goes
    search.graph = graph;
    search.test = test;
    search.found = (struct origins){0};
    search.seen_count = 0;
    graph_begin_visit(graph);
    bool certain = has_origin(&search, address);
    search.found.stray |= !certain;
    if (!test)
        graph_spend(graph, search.seen_count);
    return search.found;
}
