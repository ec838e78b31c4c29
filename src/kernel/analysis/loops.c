#include "kernel/analysis/loops.h"

#include "kernel/analysis/algebra.h"

enum { STEP_SEARCH_BUDGET = 512 };

uint32_t loop_open(struct graph *graph, expr entered) {
    uint32_t depth = graph->loops.items[graph->open_loop].depth + 1;
    graph->exhausted |= depth > DEEPEST_LOOP;
    ARRAY_PUSH(graph->loops, (struct loop){.parent = graph->open_loop,
                                           .depth = depth,
                                           .first_node = (expr)graph->nodes.count,
                                           .entered = entered,
                                           .is_open = true});
    return graph->open_loop = (uint32_t)graph->loops.count - 1;
}

void loop_close(struct graph *graph, expr continues) {
    struct loop *loop = &graph->loops.items[graph->open_loop];
    loop->last =
        graph_intern(graph, (struct node){.op = OP_LAST, .bits = 64, .a = continues, .number = graph->open_loop});
    loop->is_open = false;
    graph->open_loop = loop->parent;
}

expr loop_start_value(struct graph *graph, expr initial) {
    uint8_t bits = graph_node(graph, initial).bits;
    return graph_fresh(graph, (struct node){.op = OP_CARRIED, .bits = bits, .a = initial, .number = graph->open_loop});
}

static expr in_last_iteration(struct graph *graph, uint32_t loop, expr value) {
    uint8_t bits = graph_node(graph, value).bits;
    if (graph_node(graph, value).loop != loop)
        return value;
    return graph_intern(
        graph,
        (struct node){.op = OP_AT, .bits = bits, .a = value, .b = graph->loops.items[loop].last, .number = loop});
}

expr loop_settle(struct graph *graph, expr value) {
    for (uint32_t loop; !graph->loops.items[loop = graph_node(graph, value).loop].is_open;)
        value = in_last_iteration(graph, loop, value);
    return value;
}

struct variance_search {
    const struct graph *graph;
    bool varies;
};

static bool look_for_variance(void *context, expr id) {
    struct variance_search *search = context;
    struct node node = graph_node(search->graph, id);
    bool is_loops_own = node.op == OP_CARRIED || node.op == OP_ITERATION;
    search->varies |= node.op == OP_UNKNOWN || (is_loops_own && node.number == search->graph->open_loop);
    return !search->varies;
}

static bool is_invariant(struct graph *graph, expr value) {
    struct variance_search search = {.graph = graph};
    graph_begin_visit(graph);
    graph_search(graph, value, graph->loops.items[graph->open_loop].first_node, look_for_variance, &search);
    return !search.varies;
}

// `value` minus `carried`, if that shows in its form; else EXPR_NONE.
static expr step_from(struct graph *graph, expr carried, expr value, int *budget) {
    struct node node = graph_node(graph, value);
    if (value == carried)
        return graph_constant(graph, node.bits, 0);
    if (value < carried || --*budget < 0)
        return EXPR_NONE;
    expr step, other;
    switch (node.op) {
    case OP_ADD:
        if ((step = step_from(graph, carried, node.a, budget)))
            return algebra_binary(graph, OP_ADD, false, step, node.b);
        step = step_from(graph, carried, node.b, budget);
        return step ? algebra_binary(graph, OP_ADD, false, step, node.a) : EXPR_NONE;
    case OP_SUBTRACT:
        step = step_from(graph, carried, node.a, budget);
        return step ? algebra_binary(graph, OP_SUBTRACT, false, step, node.b) : EXPR_NONE;
    case OP_SELECT:
        step = step_from(graph, carried, node.b, budget);
        other = step ? step_from(graph, carried, node.c, budget) : EXPR_NONE;
        return other ? algebra_select(graph, node.a, step, other) : EXPR_NONE;
    case OP_CARRIED: // of an inner loop that goes on from this one's value
        return node.c && node.number != graph->open_loop ? step_from(graph, carried, node.c, budget) : EXPR_NONE;
    case OP_AT:
        step = step_from(graph, carried, node.a, budget);
        return step ? in_last_iteration(graph, (uint32_t)node.number, step) : EXPR_NONE;
    default:
        return EXPR_NONE;
    }
}

static expr progression(struct graph *graph, expr initial, expr step) {
    expr iteration = graph_leaf(graph, OP_ITERATION, graph_node(graph, initial).bits, graph->open_loop);
    return algebra_binary(graph, OP_ADD, false, initial, algebra_binary(graph, OP_MULTIPLY, false, iteration, step));
}

static expr invariant_step(struct graph *graph, expr carried, expr next) {
    int budget = STEP_SEARCH_BUDGET;
    expr step = step_from(graph, carried, next, &budget);
    return step && is_invariant(graph, step) ? step : EXPR_NONE;
}

// An int counter that is compared with a size_t is kept extended, and cut again for each addition.
static expr extended_progression(struct graph *graph, expr carried, expr initial, expr next) {
    struct node extension = graph_node(graph, next);
    unsigned bits = graph_node(graph, extension.a).bits;
    if (extension.op != OP_RESIZE || bits > extension.bits)
        return EXPR_NONE;
    expr step = invariant_step(graph, algebra_resize(graph, carried, bits, false), extension.a);
    if (!step)
        return EXPR_NONE;
    expr narrow = algebra_resize(graph, initial, bits, false);
    expr later = algebra_resize(graph, progression(graph, narrow, step), extension.bits, extension.is_signed);
    if (algebra_resize(graph, narrow, extension.bits, extension.is_signed) == initial)
        return later;
    expr is_first = algebra_with(graph, OP_EQUAL, graph_leaf(graph, OP_ITERATION, 64, graph->open_loop), 0);
    return algebra_select(graph, is_first, initial, later);
}

void loop_carry(struct graph *graph, expr carried, expr next) {
    struct node node = graph_node(graph, carried);
    expr closed = next == carried ? node.a : EXPR_NONE;
    if (!closed && node.bits > 1) {
        expr step = invariant_step(graph, carried, next);
        closed = step ? progression(graph, node.a, step) : extended_progression(graph, carried, node.a, next);
    }
    graph->nodes.items[carried].b = next;
    graph->nodes.items[carried].c = closed;
}
