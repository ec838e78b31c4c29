#include "kernel/launch/evaluator.h"

#include "kernel/analysis/origins.h"
#include "kernel/launch/arguments.h"
#include "kernel/launch/operators.h"
#include "kernel/launch/pointers.h"

enum {
    DEEPEST_EVALUATION = 400,
    LONGEST_RECURRENCE = 34, // enough to halve any 32-bit number to nothing
    MOST_TRIALS = 40,
    LARGEST_ALIGNMENT = 4096,
    DEEPEST_ALIGNMENT_TEST = 6,
    RESERVE_FUEL = 20000, // for finishing coarsely
};

static const uint64_t MOST_ITERATIONS = 1ULL << 32;

struct memo {
    struct value value;
    uint64_t generation;
};

struct binding {
    struct value iteration;
    uint64_t generation;
};

void evaluator_begin(struct evaluator *evaluator, struct kernel_summary *summary, const struct kernel_launch *launch,
                     struct inputs *inputs, struct pointer_loads *loads) {
    struct expr_table *exprs = evaluator->exprs = &summary->exprs;
    evaluator->summary = summary;
    evaluator->loads = loads;
    evaluator->launch = launch;
    evaluator->inputs = inputs;
    evaluator->launch_generation = ++evaluator->generations;
    evaluator->memos.count = 0;
    ARRAY_RESERVE(evaluator->memo_of, exprs->all.count);
    memset(evaluator->memo_of.items, 0, exprs->all.count * sizeof *evaluator->memo_of.items);
    ARRAY_RESERVE(evaluator->bindings, exprs->loops.count);
    memset(evaluator->bindings.items, 0, exprs->loops.count * sizeof *evaluator->bindings.items);
}

const struct ptx_variable *evaluator_variable(const struct evaluator *evaluator, int32_t origin) {
    bool is_variable = origin < 0 && origin_symbol(origin) >= SYMBOL_FIRST_VARIABLE;
    return is_variable ? &evaluator->summary->variables.items[origin_symbol(origin) - SYMBOL_FIRST_VARIABLE] : NULL;
}

int evaluator_argument(const struct evaluator *evaluator, int32_t origin) {
    if (origin <= 0)
        return -1;
    return loads_have(evaluator->loads, origin_offset(origin))
               ? loads_argument(evaluator->loads, origin_offset(origin))
               : arguments_index(evaluator->summary, origin_offset(origin));
}

static void bind(struct evaluator *evaluator, uint64_t loop, struct value iteration) {
    evaluator->bindings.items[loop] = (struct binding){iteration, ++evaluator->generations};
}

void evaluator_enter(struct evaluator *evaluator, struct box *box, uint32_t loop) {
    const struct loop *loops = evaluator->exprs->loops.items;
    evaluator->box = box;
    evaluator->bindings.items[0].generation = ++evaluator->generations;
    for (; loop; loop = loops[loop].parent)
        bind(evaluator, loop, value_of_coordinate(box, coordinate_of_loop(&loops[loop])));
}

static struct value evaluate_at(struct evaluator *evaluator, expr id, uint64_t loop, struct value iteration) {
    struct binding outer = evaluator->bindings.items[loop];
    bind(evaluator, loop, iteration);
    struct value value = evaluate(evaluator, id);
    evaluator->bindings.items[loop] = outer;
    return value;
}

static enum truth truth_of(const struct value *value) {
    return !value_is_constant(value) ? TRUTH_MAYBE : value->base & 1 ? TRUTH_YES : TRUTH_NO;
}

enum truth evaluate_truth(struct evaluator *evaluator, expr condition) {
    if (condition == EXPR_TRUE)
        return TRUTH_YES;
    struct value value = evaluate(evaluator, condition);
    return truth_of(&value);
}

// Decides the loop's condition for as many iterations from `start` as give one answer, and sets `count` to those.
static enum truth try_iterations(struct evaluator *evaluator, const struct expression *last, uint64_t start,
                                 uint64_t *count) {
    struct box *box = evaluator->box;
    unsigned axis = box->axis_count++;
    struct value holds;
    for (*count = MOST_ITERATIONS - start;; *count = box->wanted.at, box->wanted.kind = SPLIT_NONE) {
        struct value iteration = value_of(start);
        iteration.factors[axis] = *count > 1;
        box->axes[axis] = (struct axis){.count = *count, .is_trial = true};
        holds = evaluate_at(evaluator, last->a, last->number, iteration);
        if (!box->wanted.kind || box->wanted.axis != axis)
            break;
    }
    box->axis_count--;
    return truth_of(&holds);
}

// Exact if all points of the box agree; else from the last iteration that all surely run to the last that any may.
static struct value evaluate_last(struct evaluator *evaluator, const struct expression *last) {
    uint64_t start = 0, surely = 0, count;
    for (int trials = 0; trials < MOST_TRIALS && start < MOST_ITERATIONS; trials++, start += count) {
        if (evaluator->box->axis_count == AXES || evaluator->box->wanted.kind)
            break;
        enum truth continues = try_iterations(evaluator, last, start, &count);
        if (continues == TRUTH_NO)
            return value_between(surely, start);
        if (continues == TRUTH_YES && surely == start)
            surely += count;
    }
    return value_between(surely, (wide)1 << 62);
}

static struct value evaluate_carried(struct evaluator *evaluator, const struct expression *expression) {
    if (expression->c)
        return evaluate(evaluator, expression->c);
    struct value iteration = evaluator->bindings.items[expression->number].iteration, one = value_of(1);
    enum truth is_first = value_is_less(evaluator->box, &iteration, &one);
    if (is_first == TRUTH_YES)
        return evaluate(evaluator, expression->a);
    // A value that only lags behind a counter needs one step back. A true recurrence needs all of them.
    bool is_too_long = evaluator->steps_back > 1 && value_range(evaluator->box, &iteration).low > LONGEST_RECURRENCE;
    if (is_first == TRUTH_MAYBE || is_too_long || (expression->depends & DEPENDS_ON_UNKNOWN) || !expression->b ||
        evaluator->fuel < 0)
        return value_unknown();
    iteration.base--;
    evaluator->steps_back++;
    struct value value = evaluate_at(evaluator, expression->b, expression->number, iteration);
    evaluator->steps_back--;
    return value;
}

static bool has_argument(const struct kernel_launch *launch, uint64_t offset, unsigned bits) {
    return offset <= launch->arguments_size && bits / 8 <= launch->arguments_size - offset;
}

static struct value evaluate_argument(struct evaluator *evaluator, const struct expression *expression) {
    const struct kernel_launch *launch = evaluator->launch;
    struct value place = evaluate_number(evaluator, expression->a);
    uint64_t offset = (uint64_t)place.base;
    if (!value_is_constant(&place))
        value_want_constant(evaluator->box, &place);
    if (!value_is_constant(&place) || !has_argument(launch, offset, expression->bits))
        return value_unknown();
    struct value value = value_of(bits_signed(argument_word(launch, offset), expression->bits));
    if (expression->bits == 64 && inputs_test_pointer(evaluator->inputs, launch, offset))
        value.origin = origin_of_word(offset);
    else if (expression->bits < 64)
        inputs_note_bits(evaluator->inputs, offset, bits_mask(expression->bits));
    return value;
}

// The box is halved until each part loads one word.
static struct value evaluate_load(struct evaluator *evaluator, const struct expression *expression) {
    struct value address = evaluate(evaluator, expression->source);
    const struct ptx_variable *variable = evaluator_variable(evaluator, address.origin);
    const char *name = variable ? variable->name : NULL;
    address.base -= variable ? SYMBOL_ADDRESS : 0;
    struct range range = value_range(evaluator->box, &address);
    uint32_t offset;
    if (evaluator->box->wanted.kind || address.slack || (address.origin < 0 && !variable) || range.low < 0 ||
        range.high > INT64_MAX || !loads_may_find(evaluator->loads, name, (uint64_t)range.low, (uint64_t)range.high))
        return value_unknown();
    if (!value_is_constant(&address))
        value_want_halves(evaluator->box, &address);
    if (!value_is_constant(&address) || !loads_take(evaluator->loads, name, (uint64_t)address.base,
                                                    evaluator_argument(evaluator, address.origin), &offset))
        return value_unknown();
    struct value pointer = value_of(argument_word(evaluator->launch, offset));
    pointer.origin = origin_of_word(offset);
    return pointer;
}

static struct value evaluate_thread(struct evaluator *evaluator, unsigned coordinate) {
    if (coordinate < COORDINATE_GLOBAL || evaluator->fused >> (coordinate - COORDINATE_GLOBAL) & 1)
        return value_of_coordinate(evaluator->box, coordinate);
    unsigned axis = coordinate - COORDINATE_GLOBAL;
    struct value thread = value_of_coordinate(evaluator->box, COORDINATE_THREAD + axis);
    struct value block = value_of_coordinate(evaluator->box, COORDINATE_BLOCK + axis);
    return value_add(&thread, &block, evaluator->launch->block[axis]);
}

static struct value evaluate_select(struct evaluator *evaluator, const struct expression *expression) {
    enum truth truth = evaluate_truth(evaluator, expression->a);
    if (truth != TRUTH_MAYBE)
        return evaluate(evaluator, truth == TRUTH_YES ? expression->b : expression->c);
    struct value then = evaluate(evaluator, expression->b), otherwise = evaluate(evaluator, expression->c);
    if (then.origin == otherwise.origin) {
        pointer_pin_if_wrapping(evaluator, &then);
        pointer_pin_if_wrapping(evaluator, &otherwise);
    }
    return value_either(evaluator->box, &then, &otherwise);
}

// A symbol's address is made up, so nothing but sums and differences may rest on it.
static struct value as_number(struct evaluator *evaluator, struct value value) {
    if (value.origin < 0)
        return value_unknown();
    pointer_pin(evaluator, &value);
    value.origin = 0;
    return value;
}

struct value evaluate_number(struct evaluator *evaluator, expr id) {
    return as_number(evaluator, evaluate(evaluator, id));
}

static struct value evaluate_sum(struct evaluator *evaluator, const struct expression *expression) {
    struct value a = evaluate(evaluator, expression->a), b = evaluate(evaluator, expression->b);
    struct value sum = value_add(&a, &b, expression->op == OP_ADD ? 1 : -1);
    if (!b.origin)
        return sum;
    if (expression->op == OP_SUBTRACT) {
        pointers_relate(evaluator, &a, &b);
    } else if (a.origin) {
        pointer_pin(evaluator, &a);
        pointer_pin(evaluator, &b);
    }
    if (expression->op == OP_SUBTRACT && (a.origin == b.origin || (a.origin >= 0 && b.origin > 0)))
        sum.origin = 0;
    else if (expression->op == OP_SUBTRACT || (a.origin && (a.origin < 0 || b.origin < 0)))
        return value_unknown();
    else if (!a.origin || b.base > a.base) // the other is a large offset
        sum.origin = b.origin;
    return sum;
}

static struct value evaluate_comparison(struct evaluator *evaluator, const struct expression *expression) {
    unsigned bits = evaluator->exprs->all.items[expression->a].bits;
    struct value a = evaluate(evaluator, expression->a), b = evaluate(evaluator, expression->b);
    bool tests_null = expression->op == OP_EQUAL && a.origin > 0 && !b.origin && !b.base && value_is_constant(&b);
    if (tests_null && pointer_is_near(evaluator, &a))
        return value_of(0);
    if (a.origin == b.origin || (a.origin > 0 && b.origin > 0)) {
        pointers_relate(evaluator, &a, &b);
        if (expression->op == OP_LESS) {
            pointer_pin_if_far(evaluator, &a);
            pointer_pin_if_far(evaluator, &b);
        }
        a.origin = b.origin = 0;
    }
    a = as_number(evaluator, a);
    b = as_number(evaluator, b);
    return operate(evaluator->box, expression->op, bits, expression->is_signed, &a, &b);
}

// A number that is right in the bits of `low`. Compilers test several pointers' alignment at once, or only their lower
// halves, and this sees through both so that the other bits do not become inputs.
static struct value evaluate_low_bits(struct evaluator *evaluator, expr id, uint64_t low, unsigned depth) {
    const struct expression *expression = &evaluator->exprs->all.items[id];
    uint64_t offset;
    if (expression->op == OP_ARGUMENT && expr_is_constant(evaluator->exprs, expression->a, &offset) &&
        has_argument(evaluator->launch, offset, expression->bits)) {
        low &= bits_mask(expression->bits);
        inputs_note_bits(evaluator->inputs, offset, low);
        return value_of(argument_word(evaluator->launch, offset) & low);
    }
    if (expression->op == OP_RESIZE && depth && evaluator->exprs->all.items[expression->a].bits > expression->bits)
        return evaluate_low_bits(evaluator, expression->a, low, depth - 1);
    if (expression->op == OP_OR && depth && !expression->depends) {
        struct value a = evaluate_low_bits(evaluator, expression->a, low, depth - 1);
        struct value b = evaluate_low_bits(evaluator, expression->b, low, depth - 1);
        return operate(evaluator->box, OP_OR, expression->bits, false, &a, &b);
    }
    struct value value = evaluate(evaluator, id);
    pointer_detach(evaluator, &value, low);
    return as_number(evaluator, value);
}

// For an operator that keeps only the lowest bits of its first operand, a mask that covers those. Else 0.
static uint64_t low_bits_kept(const struct expr_table *exprs, const struct expression *expression) {
    uint64_t number;
    if (!expr_is_constant(exprs, expression->b, &number) || number > LARGEST_ALIGNMENT)
        return 0;
    if (expression->op == OP_REMAINDER && !expression->is_signed && number && !(number & (number - 1)))
        return number - 1;
    return expression->op == OP_AND ? bits_fill_downwards(number) : 0;
}

static struct value evaluate_operator(struct evaluator *evaluator, const struct expression *expression) {
    uint64_t low = low_bits_kept(evaluator->exprs, expression);
    struct value a = low ? evaluate_low_bits(evaluator, expression->a, low, DEEPEST_ALIGNMENT_TEST)
                         : evaluate(evaluator, expression->a);
    struct value b = evaluate(evaluator, expression->b), moved = value_of(0);
    bool aligns = expression->op == OP_AND && value_is_constant(&b) && (int64_t)b.base < 0;
    int32_t origin = a.origin > 0 && !b.origin && (aligns || expression->op == OP_OR) ? a.origin : 0;
    uint64_t changed = aligns ? ~(uint64_t)b.base : (uint64_t)b.base;
    if (origin && value_is_constant(&b) && changed < LARGEST_ALIGNMENT)
        moved = pointer_detach(evaluator, &a, bits_fill_downwards(changed));
    a = as_number(evaluator, a);
    b = as_number(evaluator, b);
    struct value result = operate(evaluator->box, expression->op, expression->bits, expression->is_signed, &a, &b);
    if (moved.origin)
        return value_add(&moved, &result, 1);
    result.origin = origin;
    return result;
}

static struct value evaluate_resize(struct evaluator *evaluator, const struct expression *expression) {
    unsigned from = evaluator->exprs->all.items[expression->a].bits;
    struct value value = evaluate_number(evaluator, expression->a);
    return from < expression->bits ? value_read(evaluator->box, value, from, expression->is_signed) : value;
}

static struct value evaluate_product_top(struct evaluator *evaluator, const struct expression *expression) {
    struct value a = evaluate_number(evaluator, expression->a), b = evaluate_number(evaluator, expression->b);
    uint64_t shift = evaluator->exprs->all.items[expression->c].number;
    return operate_product_top(evaluator->box, expression->bits, expression->is_signed,
                               expression->is_signed && !expression->number, &a, &b, shift);
}

static struct value evaluate_float_test(struct evaluator *evaluator, const struct expression *expression) {
    if (expression->depends & DEPENDS_ON_UNKNOWN)
        return value_between(0, 1);
    struct value a = evaluate_number(evaluator, expression->a), b = evaluate_number(evaluator, expression->b);
    return operate_float_test(evaluator->exprs->all.items[expression->a].bits, (unsigned)expression->number, &a, &b);
}

static struct value compute(struct evaluator *evaluator, const struct expression *expression) {
    const struct kernel_launch *launch = evaluator->launch;
    switch (expression->op) {
    case OP_UNKNOWN:
        return evaluate_load(evaluator, expression);
    case OP_ARGUMENT:
        return evaluate_argument(evaluator, expression);
    case OP_SYMBOL:
        return (struct value){.base = SYMBOL_ADDRESS, .origin = origin_of_symbol(expression->number)};
    case OP_THREAD:
        return evaluate_thread(evaluator, (unsigned)expression->number);
    case OP_DIMENSION:
        return value_of(expression->number < 3 ? launch->block[expression->number]
                                               : launch->grid[expression->number - 3]);
    case OP_ITERATION:
        return evaluator->bindings.items[expression->number].iteration;
    case OP_LAST:
        return evaluate_last(evaluator, expression);
    case OP_CARRIED:
        return evaluate_carried(evaluator, expression);
    case OP_AT:
        return evaluate_at(evaluator, expression->a, expression->number, evaluate(evaluator, expression->b));
    case OP_SELECT:
        return evaluate_select(evaluator, expression);
    case OP_RESIZE:
        return evaluate_resize(evaluator, expression);
    case OP_FLOAT_TEST:
        return evaluate_float_test(evaluator, expression);
    case OP_PRODUCT_TOP:
        return evaluate_product_top(evaluator, expression);
    case OP_ADD:
    case OP_SUBTRACT:
        return evaluate_sum(evaluator, expression);
    case OP_LESS:
    case OP_EQUAL:
        return evaluate_comparison(evaluator, expression);
    default:
        return evaluate_operator(evaluator, expression);
    }
}

struct value evaluate(struct evaluator *evaluator, expr id) {
    const struct expression *expression = &evaluator->exprs->all.items[id];
    if (expression->op == OP_CONSTANT)
        return value_of(expression->bits == 1 ? (wide)expression->number
                                              : bits_signed(expression->number, expression->bits));
    if ((expression->op == OP_UNKNOWN && !(expression->source && evaluator->loads)) || evaluator->box->wanted.kind)
        return value_unknown();
    bool varies = expression->depends & (DEPENDS_ON_THREAD | (expression->loop ? DEPENDS_ON_ITERATION : 0));
    uint64_t generation =
        varies ? evaluator->bindings.items[expression->loop].generation : evaluator->launch_generation;
    uint32_t *memo = &evaluator->memo_of.items[id];
    if (*memo && evaluator->memos.items[*memo - 1].generation == generation)
        return evaluator->memos.items[*memo - 1].value;
    if (evaluator->depth == DEEPEST_EVALUATION || --evaluator->fuel < -RESERVE_FUEL)
        return value_unknown();

    evaluator->depth++;
    struct value value = compute(evaluator, expression);
    evaluator->depth--;
    if (evaluator->box->wanted.kind)
        return value_unknown();
    if (!*memo) {
        ARRAY_RESERVE(evaluator->memos, evaluator->memos.count + 1);
        *memo = (uint32_t)++evaluator->memos.count;
    }
    evaluator->memos.items[*memo - 1] = (struct memo){value, generation};
    return value;
}
