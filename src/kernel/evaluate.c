// One launch: cuts the grid into boxes until each reference's condition and address are simple over each of them.
#include "kernel/evaluate.h"

#include "base/text.h"
#include "kernel/analysis/origins.h"
#include "kernel/launch/arguments.h"
#include "kernel/launch/evaluator.h"
#include "kernel/launch/pointers.h"
#include "kernel/ptx/lexer.h"

enum {
    MOST_SPLITS = 64, // for one condition, loop or address
    LAUNCH_FUEL = 300000,
    TASK_FUEL = 30000, // so that one hopeless loop leaves fuel for the rest
    REFERENCE_FUEL = 500,
    SPLIT_FUEL = 8,
    TABLE_FUEL_FACTOR = 4, // where each pointer of a table takes a split
};

// A bound this wide is just the range of an index's type.
static const uint64_t WIDEST_BOUND = 1ULL << 30;

struct collector {
    struct kernel_summary *summary;
    struct kernel_footprint *footprint;
    struct evaluator *evaluator;
    piece_list *pieces;
    int most_splits;
    long fuel_factor;
};

// Some neighbouring references, and what to find out next about them.
struct task {
    enum { TASK_LOOP, TASK_CONDITION, TASK_ADDRESS } kind;
    const struct reference *first, *end;
    uint32_t loop;  // the innermost that the box has a coordinate for
    uint32_t inner; // the one to enter, for TASK_LOOP
    int splits_left;
};

// printf, sinf and the like read tables that no program can name or write.
bool kernel_variable_is_compilers(const char *name) {
    return starts_with(name, "__cudart_") || starts_with(name, PTX_STRING_LITERAL) || starts_with(name, "__unnamed_");
}

static struct piece piece_of(const struct evaluator *evaluator, const struct reference *reference, int32_t origin,
                             enum kernel_extent extent) {
    const struct ptx_variable *variable = evaluator_variable(evaluator, origin);
    const char *file = source_path(&evaluator->summary->files, reference->line);
    return (struct piece){.origin = origin,
                          .access = {.mode = reference->mode,
                                     .extent = extent,
                                     .variable = variable ? variable->name : NULL,
                                     .argument = evaluator_argument(evaluator, origin),
                                     .file = file,
                                     .line = file ? reference->line.line : 0,
                                     .signals = reference->signals,
                                     .polls = reference->polls,
                                     .scope = reference->scope,
                                     .before_dependency_wait = reference->before_dependency_wait,
                                     .loaded = origin > 0 && loads_have(evaluator->loads, origin_offset(origin))}};
}

static void note_unknown(struct collector *collector, const char *why) {
    if (!collector->footprint->unknown)
        collector->footprint->unknown = why;
}

static void note_descriptor(struct collector *collector, const struct reference *reference) {
    struct kernel_access access = piece_of(collector->evaluator, reference, 0, EXTENT_BOUNDED).access;
    descriptor_uses_add(&collector->footprint->descriptors,
                        (struct descriptor_use){reference->descriptor_end - 1, reference->descriptor, access.mode,
                                                access.before_dependency_wait, access.line, access.file});
}

static void add_open_piece(struct collector *collector, const struct reference *reference, int32_t origin) {
    const struct ptx_variable *variable = evaluator_variable(collector->evaluator, origin);
    bool has_size = variable && variable->size && variable->size < LONGEST_AXIS;
    struct piece piece = piece_of(collector->evaluator, reference, origin, has_size ? EXTENT_BOUNDED : EXTENT_OPEN);
    piece.access.region.width = has_size ? variable->size : 1;
    if (origin > 0)
        piece.access.region.start = argument_word(collector->evaluator->launch, origin_offset(origin));
    ARRAY_PUSH(*collector->pieces, piece);
}

static bool is_pointer(void *context, uint64_t offset) {
    const struct evaluator *evaluator = context;
    return inputs_test_pointer(evaluator->inputs, evaluator->launch, offset);
}

static void add_open(struct collector *collector, const struct reference *reference, int32_t origin) {
    if (origin) {
        add_open_piece(collector, reference, origin);
        return;
    }
    struct origins origins = origins_find(&collector->summary->exprs, reference->address,
                                          &(struct pointer_test){is_pointer, collector->evaluator});
    collector->evaluator->fuel -= SPLIT_FUEL;
    for (unsigned i = 0; i < origins.count; i++)
        add_open_piece(collector, reference, origins.items[i]);
    if (origins.incomplete)
        note_unknown(collector, "a pointer loaded from memory");
}

static void collect_address(struct collector *collector, const struct reference *reference, struct box *box) {
    collector->evaluator->fuel--;
    struct value size = value_read(box, evaluate_number(collector->evaluator, reference->size), 32, false);
    struct range sizes = value_range(box, &size);
    if (value_want_constant(box, &size) || !sizes.high)
        return;
    struct value address = evaluate(collector->evaluator, reference->address);
    const struct ptx_variable *variable = evaluator_variable(collector->evaluator, address.origin);
    if (box->wanted.kind || (address.origin < 0 && (!variable || kernel_variable_is_compilers(variable->name))))
        return;
    collector->footprint->signals |= reference->orders;
    if (variable)
        address.base -= SYMBOL_ADDRESS;
    bool is_tight =
        !box->doubtful && !address.slack && !box_has_derived_axis(box, address.factors) && sizes.low == sizes.high;
    bool is_bounded = address.slack < WIDEST_BOUND && (is_tight || sizes.high < WIDEST_BOUND) &&
                      (is_tight || !variable || value_range(box, &address).high + sizes.high <= variable->size);
    struct piece piece =
        piece_of(collector->evaluator, reference, address.origin, is_tight ? EXTENT_TIGHT : EXTENT_BOUNDED);
    if (is_bounded)
        pointer_pin_if_far(collector->evaluator, &address);
    if (!is_bounded || !pieces_add(collector->pieces, piece, box, &address, (uint64_t)sizes.high))
        add_open(collector, reference, address.origin);
}

// The task for the references from `first` on that share a condition, or an inner loop of `loop`.
static struct task next_task(const struct collector *collector, const struct reference *first,
                             const struct reference *end, uint32_t loop) {
    const struct expr_table *exprs = &collector->summary->exprs;
    struct task task = {
        .kind = TASK_CONDITION, .first = first, .end = first, .loop = loop, .splits_left = collector->most_splits};
    for (; task.end < end; task.end++) {
        uint32_t inner = task.end->loop;
        while (inner != loop && exprs->loops.items[inner].parent != loop)
            inner = exprs->loops.items[inner].parent;
        if (task.end == first)
            task.inner = inner;
        if (inner != task.inner || (inner == loop && task.end->reached != first->reached))
            break;
    }
    task.kind = task.inner == loop ? TASK_CONDITION : TASK_LOOP;
    return task;
}

static void run_task(struct collector *collector, struct task *task, struct box *box);

static void collect_iterations(struct collector *collector, const struct task *outer, struct box box, uint64_t first,
                               wide count) {
    const struct expr_table *exprs = &collector->summary->exprs;
    unsigned coordinate = coordinate_of_loop(&exprs->loops.items[outer->inner]);
    box.first[coordinate] = first;
    if (count > LONGEST_AXIS || !box_add_axis(&box, coordinate, (uint64_t)count)) {
        box.unbounded |= 1U << coordinate;
        box.doubtful = true;
    }
    for (const struct reference *reference = outer->first; reference < outer->end;) {
        struct task task = next_task(collector, reference, outer->end, outer->inner);
        run_task(collector, &task, &box);
        reference = task.end;
    }
}

// Collects the iterations that all of the box surely runs, and takes them out of it.
static void collect_sure_iterations(struct collector *collector, const struct task *task, struct box *box,
                                    const struct value *last) {
    uint64_t *first = &box->first[coordinate_of_loop(&collector->summary->exprs.loops.items[task->inner])];
    if (last->base < *first)
        return;
    collect_iterations(collector, task, *box, *first, last->base + 1 - *first);
    *first = (uint64_t)last->base + 1;
}

static void run_on_parts(struct collector *collector, struct task *task, struct box *box);

// The box's coordinate for the loop says how many of its iterations have been collected.
static void collect_loop(struct collector *collector, struct task *task, struct box *box) {
    struct evaluator *evaluator = collector->evaluator;
    const struct loop *loop = &collector->summary->exprs.loops.items[task->inner];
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
        collect_sure_iterations(collector, task, &inside, &last);
        inside.wanted = wanted;
    }
    if (wanted.kind) {
        run_on_parts(collector, task, &inside);
        return;
    }
    if (!last.slack || evaluator->fuel > 0) // two passes would double with each level
        collect_sure_iterations(collector, task, &inside, &last);
    inside.doubtful = true;
    if (last.base + last.slack >= *first)
        collect_iterations(collector, task, inside, *first, last.base + last.slack + 1 - *first);
}

// A join is a guess that all values treat the two axes as one. If any comes out inexact, it is taken back.
static void try_joined(struct collector *collector, struct task *task, struct box *joined, struct box separate) {
    size_t count = collector->pieces->count;
    const char *unknown = collector->footprint->unknown;
    struct task attempt = *task;
    run_task(collector, &attempt, joined);
    bool is_exact = collector->footprint->unknown == unknown;
    for (size_t i = count; i < collector->pieces->count; i++)
        is_exact &= collector->pieces->items[i].access.extent == EXTENT_TIGHT;
    if (is_exact)
        return;
    collector->pieces->count = count;
    collector->footprint->unknown = unknown;
    separate.may_join = false;
    run_task(collector, task, &separate);
}

static void run_on_parts(struct collector *collector, struct task *task, struct box *box) {
    struct box parts[2];
    unsigned count = box_split(box, parts);
    bool is_join = box->wanted.kind == SPLIT_JOIN;
    box->wanted.kind = SPLIT_NONE;
    task->splits_left--;
    collector->evaluator->fuel -= SPLIT_FUEL;
    if (is_join)
        try_joined(collector, task, &parts[0], *box);
    for (unsigned i = 0; i < count && !is_join; i++)
        run_task(collector, task, &parts[i]);
}

static void collect_condition(struct collector *collector, const struct task *task, struct box *box) {
    enum truth reached = evaluate_truth(collector->evaluator, task->first->reached);
    if (reached == TRUTH_NO || box->wanted.kind)
        return;
    bool was_doubtful = box->doubtful;
    box->doubtful |= reached == TRUTH_MAYBE;
    for (const struct reference *reference = task->first; reference < task->end; reference++) {
        box->may_split = collector->evaluator->fuel > 0;
        if (reference->why_unknown)
            note_unknown(collector, reference->why_unknown);
        else if (reference->descriptor_end)
            note_descriptor(collector, reference);
        else
            collect_address(collector, reference, box);
        if (box->wanted.kind) {
            struct task one = {
                .kind = TASK_ADDRESS, .first = reference, .loop = task->loop, .splits_left = collector->most_splits};
            run_on_parts(collector, &one, box);
            evaluator_enter(collector->evaluator, box, task->loop);
        }
    }
    box->doubtful = was_doubtful;
}

static void run_task(struct collector *collector, struct task *task, struct box *box) {
    box->may_split = task->splits_left > 0 && collector->evaluator->fuel > 0;
    evaluator_enter(collector->evaluator, box, task->loop);
    if (task->kind == TASK_LOOP)
        collect_loop(collector, task, box);
    else if (task->kind == TASK_CONDITION)
        collect_condition(collector, task, box);
    else
        collect_address(collector, task->first, box);
    if (box->wanted.kind)
        run_on_parts(collector, task, box);
}

static unsigned task_dependence(const struct expr_table *exprs, const struct task *task) {
    const struct expression *expressions = exprs->all.items;
    unsigned depends = 0;
    for (const struct reference *reference = task->first; reference < task->end; reference++) {
        depends |= expressions[reference->reached].depends | expressions[reference->address].depends |
                   expressions[reference->size].depends;
        for (const struct loop *loop = &exprs->loops.items[reference->loop]; loop->depth;
             loop = &exprs->loops.items[loop->parent])
            depends |= expressions[loop->entered].depends | expressions[loop->last].depends;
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

static void collect_references(struct collector *collector) {
    struct kernel_summary *summary = collector->summary;
    const struct reference *reference = summary->references.items, *end = reference + summary->references.count;
    for (long fuel = LAUNCH_FUEL * collector->fuel_factor; reference < end;) {
        struct task task = next_task(collector, reference, end, 0);
        struct box box = launch_box(collector->evaluator, task_dependence(&summary->exprs, &task));
        long share = (TASK_FUEL + REFERENCE_FUEL * (task.end - task.first)) * collector->fuel_factor;
        collector->evaluator->fuel = share = share < fuel ? share : fuel;
        run_task(collector, &task, &box);
        fuel -= share - collector->evaluator->fuel;
        reference = task.end;
    }
}

static bool has_threads(const struct kernel_launch *launch) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (!launch->grid[axis] || !launch->block[axis])
            return false;
    return true;
}

const piece_list *evaluate_launch(struct kernel_summary *summary, const struct kernel_launch *launch,
                                  struct kernel_footprint *footprint, struct inputs *inputs,
                                  const struct known_memory *memory) {
    static struct evaluator evaluator;
    static struct argument_layout layout;
    static piece_list pieces;
    footprint->accesses.count = footprint->descriptors.count = footprint->opaque_arguments.count = pieces.count = 0;
    footprint->unknown = NULL;
    footprint->signals = footprint->system_fence = summary->system_fence;
    footprint->may_poll_unseen = summary->may_poll_unseen;
    footprint->launches_graph = summary->launches_graph;
    struct kernel_launch arranged = launch_as_run(*launch, &summary->shape);
    if (!summary->references.count || !has_threads(&arranged))
        return &pieces;

    if (!arguments_arrange(summary, &arranged, &layout)) {
        footprint->unknown = "its arguments do not match its PTX";
        for (uint32_t offset = 0; offset + sizeof(uint64_t) <= launch->arguments_size; offset += sizeof(uint64_t))
            ARRAY_PUSH(footprint->opaque_arguments, offset);
    }
    struct kernel_launch extended = arranged;
    struct pointer_loads loads = {0};
    if (memory)
        loads_open(&loads, memory, &extended);
    evaluator_begin(&evaluator, summary, &extended, inputs, memory ? &loads : NULL);
    collect_references(&(struct collector){summary, footprint, &evaluator, &pieces,
                                           MOST_SPLITS + (memory ? LOADED_POINTERS_MAX : 0),
                                           memory ? TABLE_FUEL_FACTOR : 1});
    loads_close(&loads);
    pieces_merge(&pieces);
    ARRAY_EACH (piece, pieces)
        ARRAY_PUSH(footprint->accesses, piece->access);
    ARRAY_EACH (use, footprint->descriptors)
        if (use->offset + sizeof(uint64_t) <= arranged.arguments_size)
            use->offset = arguments_given_offset(summary, &layout, use->offset);
    ARRAY_EACH (offset, summary->escaped_words)
        if (footprint->unknown && *offset + sizeof(uint64_t) <= arranged.arguments_size)
            ARRAY_PUSH(footprint->opaque_arguments, arguments_given_offset(summary, &layout, *offset));
    return &pieces;
}

void kernel_evaluate(struct kernel_summary *summary, const struct kernel_launch *launch,
                     struct kernel_footprint *footprint) {
    evaluate_launch(summary, launch, footprint, NULL, NULL);
}

void kernel_evaluate_in(struct kernel_summary *summary, const struct kernel_launch *launch,
                        const struct known_memory *memory, struct kernel_footprint *footprint) {
    evaluate_launch(summary, launch, footprint, NULL, memory);
}

void kernel_footprint_free(struct kernel_footprint *footprint) {
    ARRAY_FREE(footprint->accesses);
    ARRAY_FREE(footprint->descriptors);
    ARRAY_FREE(footprint->opaque_arguments);
    *footprint = (struct kernel_footprint){0};
}
