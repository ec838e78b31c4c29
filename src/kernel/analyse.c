// From PTX to a summary: parse, walk the kernel, then find what can be said only of the whole.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/walk.h"

enum { LARGEST_TEXT = 16 << 20, WORD_SIZE = 8, NEARBY_REFERENCES = 32 };

static const char TOO_LARGE[] = "its PTX is too large";

struct poll_search {
    struct kernel_summary *summary;
    uint32_t loop;
};

static bool loop_holds(const struct expr_table *exprs, uint32_t outer, uint32_t loop) {
    while (loop > outer)
        loop = exprs->loops.items[loop].parent;
    return loop == outer;
}

static bool note_poll(void *context, expr id) {
    struct poll_search *search = context;
    struct kernel_summary *summary = search->summary;
    struct expression expression = expr_get(&summary->exprs, id);
    if (expression.op == OP_UNKNOWN && expression.number && expression.number <= summary->references.count) {
        struct reference *reference = &summary->references.items[expression.number - 1];
        reference->polls |= reference->signals && loop_holds(&summary->exprs, search->loop, reference->loop);
    }
    return true;
}

static void find_polls(struct kernel_summary *summary) {
    struct expr_table *exprs = &summary->exprs;
    for (uint32_t loop = 1; loop < exprs->loops.count; loop++) {
        expr_begin_visit(exprs);
        expr_search(exprs, exprs->loops.items[loop].last, exprs->loops.items[loop].first_expr, note_poll,
                    &(struct poll_search){summary, loop});
    }
}

static void classify_references(struct walk *walk) {
    ARRAY_EACH (reference, walk->summary->references) {
        // Through a barrier, a thread may learn of a wait that another thread made on a path of its own.
        bool may_follow_wait = (reference->effects & EFFECT_DEPENDENCY_WAIT) ||
                               ((reference->effects & EFFECT_BARRIER) && walk->has_partial_dependency_wait);
        reference->before_dependency_wait = !may_follow_wait;
        reference->orders |= reference->polls || (reference->signals && walk->has_fence);
    }
}

static bool are_duplicates(const struct reference *a, const struct reference *b) {
    return a->address && a->address == b->address && a->size == b->size && a->loop == b->loop && a->mode == b->mode &&
           a->signals == b->signals && a->polls == b->polls && a->orders == b->orders && a->scope == b->scope &&
           a->before_dependency_wait == b->before_dependency_wait;
}

// Where both arms of a test on data make the same access, it is certain although neither is.
static void merge_duplicates(struct kernel_summary *summary) {
    struct expr_table *exprs = &summary->exprs;
    struct reference *references = summary->references.items;
    expr_find_dependence(exprs);
    for (size_t i = 0; i < summary->references.count; i++) {
        if (!(expr_get(exprs, references[i].reached).depends & DEPENDS_ON_UNKNOWN))
            continue;
        for (size_t j = i + 1; j < summary->references.count && j <= i + NEARBY_REFERENCES; j++) {
            if (are_duplicates(&references[i], &references[j]) &&
                (expr_get(exprs, references[j].reached).depends & DEPENDS_ON_UNKNOWN)) {
                references[i].reached = logic_or(exprs, references[i].reached, references[j].reached);
                references[j].reached = EXPR_FALSE;
            }
        }
    }
}

// A flag's value may reach the loop's test through shared memory or a shuffle, which hide where it came from.
static void find_unseen_polls(struct kernel_summary *summary) {
    const struct expr_table *exprs = &summary->exprs;
    ARRAY_EACH (reference, summary->references) {
        if (!reference->signals || reference->polls || reference->mode == ACCESS_WRITE)
            continue;
        for (uint32_t loop = reference->loop; loop; loop = exprs->loops.items[loop].parent)
            summary->may_poll_unseen |= expr_get(exprs, exprs->loops.items[loop].last).depends & DEPENDS_ON_UNKNOWN;
    }
}

struct escape_search {
    const struct expr_table *exprs;
    bool *escaped; // by word
    size_t words;
    bool all_escaped;
};

static bool note_escape(void *context, expr id) {
    struct escape_search *search = context;
    struct expression expression = expr_get(search->exprs, id);
    uint64_t offset;
    if (expression.op == OP_ARGUMENT && expr_is_constant(search->exprs, expression.a, &offset)) {
        if (offset / WORD_SIZE < search->words)
            search->escaped[offset / WORD_SIZE] = true;
        return false;
    }
    search->all_escaped |= expression.op == OP_SYMBOL && expression.number == SYMBOL_ARGUMENTS;
    return expression.bits > 1; // a pointer does not travel through a condition
}

static void find_escaped_words(struct walk *walk, size_t arguments_size) {
    struct escape_search search = {.exprs = walk->exprs, .words = arguments_size / WORD_SIZE};
    search.escaped = alloc_zeroed(search.words + 1);
    expr_begin_visit(walk->exprs);
    ARRAY_EACH (value, walk->escapes)
        expr_search(walk->exprs, *value, EXPR_NONE, note_escape, &search);
    for (uint32_t word = 0; word < search.words; word++)
        if (search.all_escaped || search.escaped[word])
            ARRAY_PUSH(walk->summary->escaped_words, word * WORD_SIZE);
    free(search.escaped);
}

static void walk_kernel(struct walk *walk, uint32_t index) {
    struct ptx_function *kernel = walk->program->functions.items[index];
    struct frame frame = {.walk = walk, .parameters = alloc_zeroed((kernel->parameters.count + 1) * sizeof(expr))};
    size_t arguments_size = 0;
    walk->summary->shape = kernel->shape;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        struct ptx_parameter parameter = kernel->parameters.items[i];
        if (!parameter.in_register)
            frame.parameters[i] = algebra_address(walk->exprs, SYMBOL_ARGUMENTS, parameter.offset);
        ARRAY_PUSH(walk->summary->parameters, parameter);
        if (parameter.alignment > walk->summary->strictest_alignment)
            walk->summary->strictest_alignment = parameter.alignment;
        arguments_size = parameter.offset + parameter.size;
    }
    struct state state = {.reached = EXPR_TRUE};
    if (walk_function(&frame, index, &state)) {
        find_polls(walk->summary);
        classify_references(walk);
        merge_duplicates(walk->summary);
        find_unseen_polls(walk->summary);
        find_escaped_words(walk, arguments_size);
        expr_table_finish(walk->exprs);
    }
    state_free(&state);
    free(frame.parameters);
}

static struct kernel_summary *summarise(struct ptx_program *program, uint32_t kernel, const char **why_not) {
    struct kernel_summary *summary = NEW(struct kernel_summary);
    struct walk walk = {.program = program,
                        .summary = summary,
                        .exprs = &summary->exprs,
                        .flows = alloc_zeroed(program->functions.count * sizeof(struct flow))};
    expr_table_init(&summary->exprs);
    walk_kernel(&walk, kernel);
    for (size_t i = 0; i < program->functions.count; i++)
        flow_free(&walk.flows[i]);
    free(walk.flows);
    ARRAY_FREE(walk.escapes);

    if ((*why_not = summary->exprs.exhausted ? TOO_LARGE : walk.why_not)) {
        kernel_summary_free(summary);
        return NULL;
    }
    ARRAY_EACH (variable, program->variables)
        ARRAY_PUSH(summary->variables, (struct ptx_variable){alloc_string(variable->name), .size = variable->size});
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
    expr_table_free(&summary->exprs);
    ARRAY_EACH (variable, summary->variables)
        free(variable->name);
    ARRAY_FREE(summary->variables);
    ARRAY_FREE(summary->references);
    ARRAY_FREE(summary->parameters);
    ARRAY_FREE(summary->escaped_words);
    ARRAY_FREE(summary->inputs.words);
    ARRAY_FREE(summary->inputs.distances);
    source_files_free(&summary->files);
    free(summary);
}
