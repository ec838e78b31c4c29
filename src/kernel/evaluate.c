// One launch: cuts the grid into boxes until each site's condition and address are simple over each of them.
#include "kernel/evaluate.h"

#include "base/text.h"
#include "kernel/analysis/origins.h"
#include "kernel/launch/arguments.h"
#include "kernel/launch/evaluator.h"
#include "kernel/launch/pointers.h"

enum {
    MOST_SPLITS = 64, // for one condition, loop or address
    LAUNCH_FUEL = 300000,
    TASK_FUEL = 30000, // so that one hopeless loop leaves fuel for the rest
    SITE_FUEL = 500,
    SPLIT_FUEL = 8,
};

// A bound this wide is just the range of an index's type.
static const uint64_t WIDEST_BOUND = 1ULL << 30;

struct survey {
    struct kernel_summary *summary;
    struct kernel_footprint *footprint;
    struct evaluator *evaluator;
    piece_list *pieces;
};

// Some neighbouring sites, and what to find out next about them.
struct task {
    enum { TASK_LOOP, TASK_CONDITION, TASK_ADDRESS } kind;
    const struct site *first, *end;
    uint32_t loop;  // the innermost that the box has a coordinate for
    uint32_t inner; // the one to enter, for TASK_LOOP
    int splits_left;
};

static const struct ptx_variable *variable_of(const struct kernel_summary *summary, int32_t origin) {
    bool is_variable = origin < 0 && origin_symbol(origin) >= SYMBOL_FIRST_VARIABLE;
    return is_variable ? &summary->variables.items[origin_symbol(origin) - SYMBOL_FIRST_VARIABLE] : NULL;
}

// sinf and the like read tables that no program can name or write.
static bool is_math_table(const struct ptx_variable *variable) {
    return starts_with(variable->name, "__cudart_");
}

static struct piece piece_of(const struct kernel_summary *summary, const struct site *site, int32_t origin,
                             enum kernel_extent extent) {
    const struct ptx_variable *variable = variable_of(summary, origin);
    const char *file = source_path(&summary->files, site->line);
    return (struct piece){.origin = origin,
                          .access = {.mode = site->mode,
                                     .extent = extent,
                                     .variable = variable ? variable->name : NULL,
                                     .argument = origin > 0 ? arguments_index(summary, origin_offset(origin)) : -1,
                                     .file = file,
                                     .line = file ? site->line.line : 0,
                                     .signals = site->signals,
                                     .polls = site->polls,
                                     .before_dependency_wait = site->before_dependency_wait}};
}

static void note_unknown(struct survey *survey, const char *why) {
    if (!survey->footprint->unknown)
        survey->footprint->unknown = why;
}

static void add_open_piece(struct survey *survey, const struct site *site, int32_t origin) {
    const struct ptx_variable *variable = variable_of(survey->summary, origin);
    bool has_size = variable && variable->size && variable->size < LONGEST_AXIS;
    struct piece piece = piece_of(survey->summary, site, origin, has_size ? EXTENT_BOUNDED : EXTENT_OPEN);
    piece.access.region.width = has_size ? variable->size : 1;
    if (origin > 0)
        piece.access.region.start = argument_word(survey->evaluator->launch, origin_offset(origin));
    ARRAY_PUSH(*survey->pieces, piece);
}

static bool is_pointer(void *context, uint64_t offset) {
    const struct evaluator *evaluator = context;
    return inputs_test_pointer(evaluator->inputs, evaluator->launch, offset);
}

static void add_open(struct survey *survey, const struct site *site, int32_t origin) {
    if (origin) {
        add_open_piece(survey, site, origin);
        return;
    }
    struct origins origins =
        origins_find(&survey->summary->graph, site->address, &(struct pointer_test){is_pointer, survey->evaluator});
    survey->evaluator->fuel -= SPLIT_FUEL;
    for (unsigned i = 0; i < origins.count; i++)
        add_open_piece(survey, site, origins.items[i]);
    if (origins.stray)
        note_unknown(survey, "a pointer loaded from memory");
}

static void survey_address(struct survey *survey, const struct site *site, struct box *box) {
    survey->evaluator->fuel--;
    struct value size = value_read(box, evaluate_number(survey->evaluator, site->size), 32, false);
    struct range sizes = value_range(box, &size);
    if (value_want_constant(box, &size) || !sizes.high)
        return;
    struct value address = evaluate(survey->evaluator, site->address);
    const struct ptx_variable *variable = variable_of(survey->summary, address.origin);
    if (box->wanted.kind || (address.origin < 0 && (!variable || is_math_table(variable))))
        return;
    survey->footprint->signals |= site->orders;
    if (variable)
        address.base -= SYMBOL_ADDRESS;
    bool is_tight = !box->doubtful && !address.slack && !box_has_ghost(box, address.factors) && sizes.low == sizes.high;
    bool is_bounded = address.slack < WIDEST_BOUND && (is_tight || sizes.high < WIDEST_BOUND) &&
                      (is_tight || !variable || value_range(box, &address).high + sizes.high <= variable->size);
    struct piece piece = piece_of(survey->summary, site, address.origin, is_tight ? EXTENT_TIGHT : EXTENT_BOUNDED);
    if (is_bounded)
        pointer_pin_if_far(survey->evaluator, &address);
    if (!is_bounded || !pieces_add(survey->pieces, piece, box, &address, (uint64_t)sizes.high))
        add_open(survey, site, address.origin);
}

// The task for the sites from `first` on that share a condition, or an inner loop of `loop`.
static struct task next_task(const struct graph *graph, const struct site *first, const struct site *end,
                             uint32_t loop) {
    struct task task = {.kind = TASK_CONDITION, .first = first, .end = first, .loop = loop, .splits_left = MOST_SPLITS};
    for (; task.end < end; task.end++) {
        uint32_t inner = task.end->loop;
        while (inner != loop && graph->loops.items[inner].parent != loop)
            inner = graph->loops.items[inner].parent;
        if (task.end == first)
            task.inner = inner;
        if (inner != task.inner || (inner == loop && task.end->reached != first->reached))
            break;
    }
    task.kind = task.inner == loop ? TASK_CONDITION : TASK_LOOP;
    return task;
}

static void run_task(struct survey *survey, struct task *task, struct box *box);

static void survey_iterations(struct survey *survey, const struct task *outer, struct box box, uint64_t first,
                              wide count) {
    const struct graph *graph = &survey->summary->graph;
    unsigned coordinate = coordinate_of_loop(&graph->loops.items[outer->inner]);
    box.first[coordinate] = first;
    if (count > LONGEST_AXIS || !box_add_axis(&box, coordinate, (uint64_t)count)) {
        box.unbounded |= 1U << coordinate;
        box.doubtful = true;
    }
    for (const struct site *site = outer->first; site < outer->end;) {
        struct task task = next_task(graph, site, outer->end, outer->inner);
        run_task(survey, &task, &box);
        site = task.end;
    }
}

// Surveys the iterations that all of the box surely runs, and takes them out of it.
static void survey_sure_iterations(struct survey *survey, const struct task *task, struct box *box,
                                   const struct value *last) {
    uint64_t *first = &box->first[coordinate_of_loop(&survey->summary->graph.loops.items[task->inner])];
    if (last->base < *first)
        return;
    survey_iterations(survey, task, *box, *first, last->base + 1 - *first);
    *first = (uint64_t)last->base + 1;
}

static void run_on_parts(struct survey *survey, struct task *task, struct box *box);

// The box's coordinate for the loop says how many of its iterations have been surveyed.
static void survey_loop(struct survey *survey, struct task *task, struct box *box) {
    struct evaluator *evaluator = survey->evaluator;
    const struct loop *loop = &survey->summary->graph.loops.items[task->inner];
    enum truth entered = evaluate_truth(evaluator, loop->entered);
    if (entered == TRUTH_NO || box->wanted.kind)
        return;
    struct box inside = *box;
    uint64_t *first = &inside.first[coordinate_of_loop(loop)];
    inside.doubtful |= entered == TRUTH_MAYBE;
    evaluator->box = &inside;
    struct value last = evaluate(evaluator, loop->last);
    struct split wanted = inside.wanted;
    if (wanted.kind && wanted.kind != SPLIT_JOIN && !*first) { // what the parts have in common is simpler as a whole
        inside.wanted.kind = SPLIT_NONE;
        inside.may_split = false;
        last = evaluate(evaluator, loop->last);
        survey_sure_iterations(survey, task, &inside, &last);
        inside.wanted = wanted;
    }
    if (wanted.kind) {
        run_on_parts(survey, task, &inside);
        return;
    }
    if (!last.slack || evaluator->fuel > 0) // two passes would double with each level
        survey_sure_iterations(survey, task, &inside, &last);
    inside.doubtful = true;
    if (last.base + last.slack >= *first)
        survey_iterations(survey, task, inside, *first, last.base + last.slack + 1 - *first);
}

// A join is a guess that all values treat the two axes as one. If any comes out inexact, it is taken back.
static void try_joined(struct survey *survey, struct task *task, struct box *joined, struct box separate) {
    size_t count = survey->pieces->count;
    const char *unknown = survey->footprint->unknown;
    struct task attempt = *task;
    run_task(survey, &attempt, joined);
    bool is_exact = survey->footprint->unknown == unknown;
    for (size_t i = count; i < survey->pieces->count; i++)
        is_exact &= survey->pieces->items[i].access.extent == EXTENT_TIGHT;
    if (is_exact)
        return;
    survey->pieces->count = count;
    survey->footprint->unknown = unknown;
    separate.may_join = false;
    run_task(survey, task, &separate);
}

static void run_on_parts(struct survey *survey, struct task *task, struct box *box) {
    struct box parts[2];
    unsigned count = box_split(box, parts);
    bool is_join = box->wanted.kind == SPLIT_JOIN;
    box->wanted.kind = SPLIT_NONE;
    task->splits_left--;
    survey->evaluator->fuel -= SPLIT_FUEL;
    if (is_join)
        try_joined(survey, task, &parts[0], *box);
    for (unsigned i = 0; i < count && !is_join; i++)
        run_task(survey, task, &parts[i]);
}

static void survey_condition(struct survey *survey, const struct task *task, struct box *box) {
    enum truth reached = evaluate_truth(survey->evaluator, task->first->reached);
    if (reached == TRUTH_NO || box->wanted.kind)
        return;
    bool was_doubtful = box->doubtful;
    box->doubtful |= reached == TRUTH_MAYBE;
    for (const struct site *site = task->first; site < task->end; site++) {
        box->may_split = survey->evaluator->fuel > 0;
        if (site->blind)
            note_unknown(survey, site->blind);
        else
            survey_address(survey, site, box);
        if (box->wanted.kind) {
            struct task one = {.kind = TASK_ADDRESS, .first = site, .loop = task->loop, .splits_left = MOST_SPLITS};
            run_on_parts(survey, &one, box);
            evaluator_enter(survey->evaluator, box, task->loop);
        }
    }
    box->doubtful = was_doubtful;
}

static void run_task(struct survey *survey, struct task *task, struct box *box) {
    box->may_split = task->splits_left > 0 && survey->evaluator->fuel > 0;
    evaluator_enter(survey->evaluator, box, task->loop);
    if (task->kind == TASK_LOOP)
        survey_loop(survey, task, box);
    else if (task->kind == TASK_CONDITION)
        survey_condition(survey, task, box);
    else
        survey_address(survey, task->first, box);
    if (box->wanted.kind)
        run_on_parts(survey, task, box);
}

static unsigned task_dependence(const struct graph *graph, const struct task *task) {
    const struct node *nodes = graph->nodes.items;
    unsigned depends = 0;
    for (const struct site *site = task->first; site < task->end; site++) {
        depends |= nodes[site->reached].depends | nodes[site->address].depends | nodes[site->size].depends;
        for (const struct loop *loop = &graph->loops.items[site->loop]; loop->depth;
             loop = &graph->loops.items[loop->parent])
            depends |= nodes[loop->entered].depends | nodes[loop->last].depends;
    }
    return depends;
}

// The whole launch, with axes for just the coordinates that matter.
static struct box launch_box(struct evaluator *evaluator, unsigned depends) {
    const struct kernel_launch *launch = evaluator->launch;
    struct box box = {.may_join = true};
    evaluator->fused = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool thread = depends >> (COORDINATE_THREAD + axis) & 1, block = depends >> (COORDINATE_BLOCK + axis) & 1;
        bool global = depends >> (COORDINATE_GLOBAL + axis) & 1;
        uint64_t threads = (uint64_t)launch->block[axis] * launch->grid[axis];
        if (global && !thread && !block && threads < LONGEST_AXIS) {
            evaluator->fused |= 1U << axis;
            box_add_axis(&box, COORDINATE_GLOBAL + axis, threads);
            continue;
        }
        box_add_axis(&box, COORDINATE_THREAD + axis, thread || global ? launch->block[axis] : 1);
        box_add_axis(&box, COORDINATE_BLOCK + axis, block || global ? launch->grid[axis] : 1);
    }
    return box;
}

static void survey_sites(struct survey *survey) {
    struct kernel_summary *summary = survey->summary;
    const struct site *site = summary->sites.items, *end = site + summary->sites.count;
    for (long fuel = LAUNCH_FUEL; site < end;) {
        struct task task = next_task(&summary->graph, site, end, 0);
        struct box box = launch_box(survey->evaluator, task_dependence(&summary->graph, &task));
        long share = TASK_FUEL + SITE_FUEL * (task.end - task.first);
        survey->evaluator->fuel = share = share < fuel ? share : fuel;
        run_task(survey, &task, &box);
        fuel -= share - survey->evaluator->fuel;
        site = task.end;
    }
}

static bool has_threads(const struct kernel_launch *launch) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (!launch->grid[axis] || !launch->block[axis])
            return false;
    return true;
}

const piece_list *evaluate_launch(struct kernel_summary *summary, const struct kernel_launch *launch,
                                  struct kernel_footprint *footprint, struct inputs *inputs) {
    static struct evaluator evaluator;
    static struct argument_layout layout;
    static piece_list pieces;
    footprint->accesses.count = footprint->opaque_arguments.count = pieces.count = 0;
    footprint->unknown = NULL;
    footprint->signals = footprint->system_fence = summary->system_fence;
    footprint->launches_graph = summary->launches_graph;
    if (!summary->sites.count || !has_threads(launch))
        return &pieces;

    struct kernel_launch arranged = *launch;
    if (!arguments_arrange(summary, &arranged, &layout)) {
        footprint->unknown = "its arguments do not match its PTX";
        for (uint32_t offset = 0; offset + sizeof(uint64_t) <= launch->arguments_size; offset += sizeof(uint64_t))
            ARRAY_PUSH(footprint->opaque_arguments, offset);
    }
    evaluator_begin(&evaluator, &summary->graph, &arranged, inputs);
    survey_sites(&(struct survey){summary, footprint, &evaluator, &pieces});
    pieces_merge(&pieces);
    ARRAY_EACH (piece, pieces)
        ARRAY_PUSH(footprint->accesses, piece->access);
    ARRAY_EACH (offset, summary->escaped_words)
        if (footprint->unknown && *offset + sizeof(uint64_t) <= arranged.arguments_size)
            ARRAY_PUSH(footprint->opaque_arguments, arguments_given_offset(summary, &layout, *offset));
    return &pieces;
}

void kernel_evaluate(struct kernel_summary *summary, const struct kernel_launch *launch,
                     struct kernel_footprint *footprint) {
    evaluate_launch(summary, launch, footprint, NULL);
}

void kernel_footprint_free(struct kernel_footprint *footprint) {
    ARRAY_FREE(footprint->accesses);
    ARRAY_FREE(footprint->opaque_arguments);
    *footprint = (struct kernel_footprint){0};
}
