// From PTX to a summary: parse, walk the kernel, then settle what can be said only of the whole.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/walk.h"

enum { LARGEST_TEXT = 16 << 20, WORD_SIZE = 8, NEARBY_SITES = 32 };

static const char TOO_LARGE[] = "its PTX is too large";

struct poll_search {
    struct kernel_summary *summary;
    uint32_t loop;
};

static bool loop_holds(const struct graph *graph, uint32_t outer, uint32_t loop) {
    while (loop > outer)
        loop = graph->loops.items[loop].parent;
    return loop == outer;
}

static bool mark_poll(void *context, expr id) {
    struct poll_search *search = context;
    struct kernel_summary *summary = search->summary;
    struct node node = graph_node(&summary->graph, id);
    if (node.op == OP_UNKNOWN && node.number && node.number <= summary->sites.count) {
        struct site *site = &summary->sites.items[node.number - 1];
        site->polls |= site->signals && loop_holds(&summary->graph, search->loop, site->loop);
    }
    return true;
}

static void find_polls(struct kernel_summary *summary) {
    struct graph *graph = &summary->graph;
    for (uint32_t loop = 1; loop < graph->loops.count; loop++) {
        graph_begin_visit(graph);
        graph_search(graph, graph->loops.items[loop].last, graph->loops.items[loop].first_node, mark_poll,
                     &(struct poll_search){summary, loop});
    }
}

static void settle_sites(struct walk *walk) {
    ARRAY_EACH (site, walk->summary->sites) {
        // Through a barrier, a thread may learn of a wait that another thread made on a path of its own.
        bool may_follow_wait = (site->history & HISTORY_DEPENDENCY_WAIT) ||
                               ((site->history & HISTORY_BARRIER) && walk->has_partial_dependency_wait);
        site->before_dependency_wait = !may_follow_wait;
        site->orders |= site->polls || (site->signals && walk->has_fence);
    }
}

static bool are_twins(const struct site *a, const struct site *b) {
    return a->address && a->address == b->address && a->size == b->size && a->loop == b->loop && a->mode == b->mode &&
           a->signals == b->signals && a->polls == b->polls && a->orders == b->orders &&
           a->before_dependency_wait == b->before_dependency_wait;
}

// Where both arms of a test on data make the same access, it is certain although neither is.
static void join_twin_sites(struct kernel_summary *summary) {
    struct graph *graph = &summary->graph;
    struct site *sites = summary->sites.items;
    graph_trace_dependence(graph);
    for (size_t i = 0; i < summary->sites.count; i++) {
        if (!(graph_node(graph, sites[i].reached).depends & DEPENDS_ON_UNKNOWN))
            continue;
        for (size_t j = i + 1; j < summary->sites.count && j <= i + NEARBY_SITES; j++) {
            if (are_twins(&sites[i], &sites[j]) && (graph_node(graph, sites[j].reached).depends & DEPENDS_ON_UNKNOWN)) {
                sites[i].reached = logic_or(graph, sites[i].reached, sites[j].reached);
                sites[j].reached = EXPR_FALSE;
            }
        }
    }
}

struct escape_search {
    const struct graph *graph;
    bool *escaped; // by word
    size_t words;
    bool all_escaped;
};

static bool mark_escape(void *context, expr id) {
    struct escape_search *search = context;
    struct node node = graph_node(search->graph, id);
    uint64_t offset;
    if (node.op == OP_ARGUMENT && graph_is_constant(search->graph, node.a, &offset)) {
        if (offset / WORD_SIZE < search->words)
            search->escaped[offset / WORD_SIZE] = true;
        return false;
    }
    search->all_escaped |= node.op == OP_SYMBOL && node.number == SYMBOL_ARGUMENTS;
    return node.bits > 1; // a pointer does not travel through a condition
}

static void find_escaped_words(struct walk *walk, size_t arguments_size) {
    struct escape_search search = {.graph = walk->graph, .words = arguments_size / WORD_SIZE};
    search.escaped = alloc_zeroed(search.words + 1);
    graph_begin_visit(walk->graph);
    ARRAY_EACH (value, walk->escapes)
        graph_search(walk->graph, *value, EXPR_NONE, mark_escape, &search);
    for (uint32_t word = 0; word < search.words; word++)
        if (search.all_escaped || search.escaped[word])
            ARRAY_PUSH(walk->summary->escaped_words, word * WORD_SIZE);
    free(search.escaped);
}

static void walk_kernel(struct walk *walk, uint32_t index) {
    struct ptx_function *kernel = walk->program->functions.items[index];
    struct frame frame = {.walk = walk, .parameters = alloc_zeroed((kernel->parameters.count + 1) * sizeof(expr))};
    size_t arguments_size = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        struct ptx_parameter parameter = kernel->parameters.items[i];
        if (!parameter.in_register)
            frame.parameters[i] = algebra_address(walk->graph, SYMBOL_ARGUMENTS, parameter.offset);
        ARRAY_PUSH(walk->summary->parameters, parameter);
        if (parameter.alignment > walk->summary->strictest_alignment)
            walk->summary->strictest_alignment = parameter.alignment;
        arguments_size = parameter.offset + parameter.size;
    }
    struct state state = {.reached = EXPR_TRUE};
    if (walk_function(&frame, index, &state)) {
        find_polls(walk->summary);
        settle_sites(walk);
        join_twin_sites(walk->summary);
        find_escaped_words(walk, arguments_size);
        graph_finish(walk->graph);
    }
    state_free(&state);
    free(frame.parameters);
}

static struct kernel_summary *summarise(struct ptx_program *program, uint32_t kernel, const char **why_not) {
    struct kernel_summary *summary = NEW(struct kernel_summary);
    struct walk walk = {.program = program,
                        .summary = summary,
                        .graph = &summary->graph,
                        .flows = alloc_zeroed(program->functions.count * sizeof(struct flow))};
    graph_init(&summary->graph);
    walk_kernel(&walk, kernel);
    for (size_t i = 0; i < program->functions.count; i++)
        flow_free(&walk.flows[i]);
    free(walk.flows);
    ARRAY_FREE(walk.escapes);

    if ((*why_not = summary->graph.exhausted ? TOO_LARGE : walk.why_not)) {
        kernel_summary_free(summary);
        return NULL;
    }
    ARRAY_EACH (variable, program->variables)
        ARRAY_PUSH(summary->variables, (struct ptx_variable){alloc_string(variable->name), variable->size});
    summary->files = program->files;
    program->files = (source_files){0};
    return summary;
}

struct kernel_summary *kernel_analyse(const char *ptx, size_t size, const char *name, const char **why_not) {
    size = strnlen(ptx, size);
    if (size > LARGEST_TEXT) {
        *why_not = TOO_LARGE;
        return NULL;
    }
    struct ptx_program program;
    struct kernel_summary *summary = NULL;
    bool parsed = ptx_parse(ptx, size, &program);
    *why_not = parsed ? "its PTX lacks the kernel" : "its PTX is damaged";
    for (uint32_t i = 0; parsed && i < program.functions.count; i++) {
        const struct ptx_function *function = program.functions.items[i];
        if (function->is_kernel && function->is_defined && strcmp(function->name, name) == 0)
            summary = summarise(&program, i, why_not);
    }
    ptx_program_free(&program);
    return summary;
}

void kernel_summary_free(struct kernel_summary *summary) {
    if (!summary)
        return;
    graph_free(&summary->graph);
    ARRAY_EACH (variable, summary->variables)
        free(variable->name);
    ARRAY_FREE(summary->variables);
    ARRAY_FREE(summary->sites);
    ARRAY_FREE(summary->parameters);
    ARRAY_FREE(summary->escaped_words);
    ARRAY_FREE(summary->inputs.words);
    ARRAY_FREE(summary->inputs.distances);
    source_files_free(&summary->files);
    free(summary);
}
