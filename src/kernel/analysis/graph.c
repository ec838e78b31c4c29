#include "kernel/analysis/graph.h"

#include "base/hash.h"

enum { MOST_NODES = 1 << 19, MOST_WORK = 1 << 24, DECISIONS = 1 << 10, DEEPEST_DECISION = 2048 };

// A remembered result of logic_select.
struct decision {
    expr condition, then, otherwise, result;
};

void graph_init(struct graph *graph) {
    *graph = (struct graph){.decisions = alloc_zeroed(DECISIONS * sizeof(struct decision))};
    ARRAY_PUSH(graph->loops, (struct loop){.is_open = true});
    ARRAY_PUSH(graph->nodes, (struct node){.op = OP_UNKNOWN, .bits = 64});
    graph_constant(graph, 1, 0);
    graph_constant(graph, 1, 1);
}

static void drop_tables(struct graph *graph) {
    free(graph->buckets);
    free(graph->decisions);
    graph->buckets = NULL;
    graph->decisions = NULL;
}

void graph_free(struct graph *graph) {
    drop_tables(graph);
    ARRAY_FREE(graph->nodes);
    ARRAY_FREE(graph->loops);
}

bool graph_spend(struct graph *graph, size_t work) {
    graph->work += work;
    graph->exhausted |= graph->work > MOST_WORK || graph->nodes.count > MOST_NODES;
    return !graph->exhausted;
}

static unsigned own_dependence(const struct node *node) {
    switch (node->op) {
    case OP_THREAD:
        return 1U << node->number;
    case OP_ITERATION:
    case OP_CARRIED:
        return DEPENDS_ON_ITERATION;
    case OP_UNKNOWN:
        return DEPENDS_ON_UNKNOWN;
    default:
        return 0;
    }
}

void graph_trace_dependence(struct graph *graph) {
    struct node *nodes = graph->nodes.items;
    // Carried values refer to later nodes, so one pass is not enough.
    for (bool changed = true; changed && graph_spend(graph, graph->nodes.count / 4);) {
        changed = false;
        for (struct node *node = nodes + 1; node < nodes + graph->nodes.count; node++) {
            unsigned depends = own_dependence(node);
            if (node->op == OP_CARRIED && node->c)
                depends |= nodes[node->c].depends;
            else if (node->op != OP_UNKNOWN)
                depends |= nodes[node->a].depends | nodes[node->b].depends | nodes[node->c].depends;
            changed |= (depends & ~node->depends) != 0;
            node->depends |= depends;
        }
    }
}

void graph_finish(struct graph *graph) {
    drop_tables(graph);
    graph_trace_dependence(graph);
}

void graph_search(struct graph *graph, expr root, expr oldest, bool (*descend)(void *, expr), void *context) {
    ARRAY(expr) waiting = {0};
    ARRAY_PUSH(waiting, root);
    while (waiting.count) {
        expr id = waiting.items[--waiting.count];
        if (!id || id < oldest || !graph_first_visit(graph, id) || !graph_spend(graph, 1) || !descend(context, id))
            continue;
        struct node node = graph_node(graph, id);
        ARRAY_PUSH(waiting, node.a);
        ARRAY_PUSH(waiting, node.b);
        ARRAY_PUSH(waiting, node.c);
    }
    ARRAY_FREE(waiting);
}

static bool same_node(const struct node *a, const struct node *b) {
    return a->op == b->op && a->a == b->a && a->b == b->b && a->c == b->c && a->number == b->number &&
           a->bits == b->bits && a->is_signed == b->is_signed;
}

static expr *bucket_for(struct graph *graph, const struct node *node) {
    uint64_t hash = hash_word(hash_word(node->number, (uint64_t)node->a << 32 | node->b),
                              (uint64_t)node->c << 32 | (unsigned)(node->op << 8 | node->bits));
    for (;; hash++) {
        expr *bucket = &graph->buckets[hash & (graph->bucket_count - 1)];
        if (!*bucket || same_node(&graph->nodes.items[*bucket], node))
            return bucket;
    }
}

static void grow_buckets(struct graph *graph) {
    expr *old = graph->buckets;
    size_t old_count = graph->bucket_count;
    for (graph->bucket_count = 256; graph->bucket_count < 4 * graph->nodes.count;)
        graph->bucket_count *= 2;
    graph->buckets = alloc_zeroed(graph->bucket_count * sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *bucket_for(graph, &graph->nodes.items[old[i]]) = old[i];
    free(old);
}

static uint32_t innermost_loop(const struct graph *graph, const struct node *node) {
    const struct loop *loops = graph->loops.items;
    if (node->op == OP_ITERATION)
        return (uint32_t)node->number;
    if (node->op == OP_LAST || node->op == OP_AT)
        return loops[node->number].parent;
    uint32_t loop = graph->nodes.items[node->a].loop;
    uint32_t others[] = {graph->nodes.items[node->b].loop, graph->nodes.items[node->c].loop};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        loop = loops[others[i]].depth > loops[loop].depth ? others[i] : loop;
    return loop;
}

static expr append(struct graph *graph, struct node node) {
    graph_spend(graph, 1);
    ARRAY_PUSH(graph->nodes, node);
    return (expr)graph->nodes.count - 1;
}

expr graph_intern(struct graph *graph, struct node node) {
    if (2 * graph->nodes.count >= graph->bucket_count)
        grow_buckets(graph);
    expr *bucket = bucket_for(graph, &node);
    if (!*bucket) {
        node.loop = innermost_loop(graph, &node);
        node.visit = 0;
        *bucket = append(graph, node);
    }
    return *bucket;
}

expr graph_fresh(struct graph *graph, struct node node) {
    node.loop = graph->open_loop;
    return append(graph, node);
}

expr graph_leaf(struct graph *graph, enum op op, unsigned bits, uint64_t number) {
    return graph_intern(graph, (struct node){.op = op, .bits = bits, .number = number});
}

expr graph_constant(struct graph *graph, unsigned bits, uint64_t number) {
    return graph_leaf(graph, OP_CONSTANT, bits, number & bits_mask(bits));
}

expr graph_unknown(struct graph *graph, unsigned bits) {
    return graph_fresh(graph, (struct node){.op = OP_UNKNOWN, .bits = bits});
}

bool graph_is_constant(const struct graph *graph, expr id, uint64_t *number) {
    *number = graph->nodes.items[id].number;
    return graph->nodes.items[id].op == OP_CONSTANT;
}

// The test that a diagram makes first. Older tests come first, so a guard is decided before what it guards.
static expr first_test(const struct graph *graph, expr diagram) {
    const struct node *node = &graph->nodes.items[diagram];
    return node->op == OP_CONSTANT ? UINT32_MAX : node->op == OP_SELECT ? node->a : diagram;
}

static expr given(const struct graph *graph, expr diagram, expr test, bool outcome) {
    const struct node *node = &graph->nodes.items[diagram];
    if (diagram == test)
        return outcome ? EXPR_TRUE : EXPR_FALSE;
    return node->op != OP_SELECT || node->a != test ? diagram : outcome ? node->b : node->c;
}

static expr decide(struct graph *graph, expr condition, expr then, expr otherwise, unsigned depth) {
    if (condition == EXPR_TRUE || then == otherwise)
        return then;
    if (condition == EXPR_FALSE)
        return otherwise;
    if (then == EXPR_TRUE && otherwise == EXPR_FALSE)
        return condition;
    struct decision *known = &graph->decisions[hash_word(condition, (uint64_t)then << 32 | otherwise) % DECISIONS];
    if (known->condition == condition && known->then == then && known->otherwise == otherwise)
        return known->result;
    graph->exhausted |= depth > DEEPEST_DECISION;
    if (!graph_spend(graph, 2))
        return EXPR_FALSE;

    expr test = first_test(graph, condition), others[] = {first_test(graph, then), first_test(graph, otherwise)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        test = others[i] < test ? others[i] : test;
    expr branches[2];
    for (int outcome = 0; outcome <= 1; outcome++)
        branches[outcome] = decide(graph, given(graph, condition, test, outcome), given(graph, then, test, outcome),
                                   given(graph, otherwise, test, outcome), depth + 1);
    expr result = branches[0];
    if (branches[1] == EXPR_TRUE && branches[0] == EXPR_FALSE)
        result = test;
    else if (branches[1] != branches[0])
        result = graph_intern(graph,
                              (struct node){.op = OP_SELECT, .bits = 1, .a = test, .b = branches[1], .c = branches[0]});
    *known = (struct decision){condition, then, otherwise, result};
    return result;
}

expr logic_select(struct graph *graph, expr condition, expr then, expr otherwise) {
    return decide(graph, condition, then, otherwise, 0);
}
