// The result is affine where each of its bits is fixed, or follows one operand's bit alone.
#include "kernel/sass/run/logic.h"

// What each bit may be, in some thread.
struct bits {
    uint32_t zero, one;
};

static const struct bits ANY_BITS = {UINT32_MAX, UINT32_MAX};

static struct bits bits_of(uint32_t number) {
    return (struct bits){~number, number};
}

static uint32_t undecided(struct bits bits) {
    return bits.zero & bits.one;
}

static uint32_t where_row_applies(const struct bits inputs[3], unsigned row) {
    return (row & 4 ? inputs[0].one : inputs[0].zero) & (row & 2 ? inputs[1].one : inputs[1].zero) &
           (row & 1 ? inputs[2].one : inputs[2].zero);
}

static struct bits look_up(uint32_t table, const struct bits inputs[3]) {
    struct bits result = {0, 0};
#pragma GCC unroll 8
    for (unsigned row = 0; row < 8; row++)
        *(table >> row & 1 ? &result.one : &result.zero) |= where_row_applies(inputs, row);
    return result;
}

static struct bits look_up_with(uint32_t table, const struct bits inputs[3], int which, uint32_t number) {
    struct bits changed[3] = {inputs[0], inputs[1], inputs[2]};
    changed[which] = bits_of(number);
    return look_up(table, changed);
}

struct logic {
    struct algebra *algebra;
    uint32_t table, width;
    struct value operands[3];
    struct bits inputs[3];
    unsigned varying; // a bit for each known operand that differs between threads
};

static void read_inputs(struct logic *logic) {
    logic->varying = 0;
    for (int i = 0; i < 3; i++) {
        const struct value *operand = &logic->operands[i];
        bool varies = !operand->unknown && affine_axes(&logic->algebra->box, &operand->affine, logic->width);
        logic->inputs[i] = operand->unknown || varies ? ANY_BITS : bits_of((uint32_t)operand->affine.first);
        logic->varying |= varies ? 1U << i : 0;
    }
}

// Returns false, and leaves the box as it was, if some bit depends on an unknown or on two operands.
static bool combine(struct logic *logic, struct affine *result) {
    struct bits outcome = look_up(logic->table, logic->inputs);
    uint32_t left = undecided(outcome) & logic->width, kept[3] = {0}, flipped[3] = {0};
    *result = (struct affine){.first = outcome.one & ~outcome.zero & logic->width};
    for (int i = 0; i < 3 && left; i++) {
        if (!(logic->varying >> i & 1))
            continue;
        struct bits if_zero = look_up_with(logic->table, logic->inputs, i, 0);
        struct bits if_one = look_up_with(logic->table, logic->inputs, i, UINT32_MAX);
        uint32_t own = left & ~undecided(if_zero) & ~undecided(if_one);
        kept[i] = own & if_one.one;
        flipped[i] = own & if_zero.one;
        left &= ~own;
    }
    for (int i = 0; i < 3 && !left && logic->varying; i++) {
        struct affine same = logic->operands[i].affine, opposite = same;
        affine_mask(&logic->algebra->box, &same, kept[i] ? kept[i] | ~logic->inputs[i].one : 0);
        affine_mask(&logic->algebra->box, &opposite, flipped[i]);
        affine_add(result, result, &same, 1);
        affine_add(result, result, &opposite, UINT64_MAX);
        result->first += flipped[i];
    }
    return !left;
}

static void fix_cheapest(struct logic *logic) {
    struct thread_box *box = &logic->algebra->box;
    const struct affine *cheapest = NULL;
    for (int i = 0; i < 3; i++) {
        const struct affine *operand = &logic->operands[i].affine;
        if (logic->varying >> i & 1 && (!cheapest || affine_cost_of_fixing(box, operand, logic->width) <
                                                         affine_cost_of_fixing(box, cheapest, logic->width)))
            cheapest = operand;
    }
    if (cheapest)
        affine_fix(box, cheapest, logic->width);
}

static bool solve(struct logic *logic, struct affine *result) {
    for (;;) {
        read_inputs(logic);
        if (combine(logic, result))
            return true;
        for (int i = 0; i < 3; i++)
            if (logic->varying >> i & 1)
                logic->inputs[i].one = affine_possible_bits(&logic->algebra->box, &logic->operands[i].affine);
        if (logic->varying && combine(logic, result))
            return true;
        if (logic->operands[0].unknown || logic->operands[1].unknown || logic->operands[2].unknown)
            return false;
        fix_cheapest(logic);
    }
}

// A result that shows only pointers' alignment is a plain number. Any other is tied to where they point.
static void inherit_bases(struct logic *logic, struct value *result) {
    struct bases *bases = &logic->algebra->bases;
    read_inputs(logic);
    for (int i = 0; i < 3; i++) {
        logic->inputs[i] = logic->operands[i].base ? ANY_BITS : logic->inputs[i];
        result->is_upper |= logic->operands[i].is_upper;
    }
    uint32_t alignment = result->is_upper ? 0 : ALIGNMENT_MASK;
    bool shows_place = undecided(look_up(logic->table, logic->inputs)) & logic->width & ~alignment;
    result->mixed = shows_place;
    result->is_upper &= shows_place;
    for (int i = 0; i < 3; i++) {
        struct value *operand = &logic->operands[i];
        if (shows_place)
            result->base = bases_join(bases, result->base, operand->base);
        operand->unknown |= operand->base && bases_have_variable(bases, operand->base);
    }
}

static bool is_plain_truth(const struct algebra *algebra, const struct value *value) {
    return !value->unknown && !value->base && !value->is_high && !affine_axes(&algebra->box, &value->affine, 1);
}

void logic_compute(struct algebra *algebra, uint32_t detail, const struct value *const operands[3],
                   struct value *result) {
    if (detail & LOGIC_ONE_BIT && is_plain_truth(algebra, operands[0]) && is_plain_truth(algebra, operands[1]) &&
        is_plain_truth(algebra, operands[2])) {
        uint64_t row =
            (operands[0]->affine.first & 1) * 4 + (operands[1]->affine.first & 1) * 2 + (operands[2]->affine.first & 1);
        *result = value_of(detail >> row & 1);
        return;
    }
    struct logic logic = {algebra, detail & TABLE_ALL, detail & LOGIC_ONE_BIT ? 1 : UINT32_MAX,
                          .operands = {*operands[0], *operands[1], *operands[2]}};
    *result = value_of(0);
    for (int i = 0; i < 3; i++)
        value_flatten(algebra, &logic.operands[i]);
    if (operands[0]->base || operands[1]->base || operands[2]->base)
        inherit_bases(&logic, result);
    result->unknown = !solve(&logic, &result->affine);
    for (int i = 0; i < 3 && result->unknown; i++) {
        result->heard = operands[i]->heard > result->heard ? operands[i]->heard : result->heard;
        result->may_point |= operands[i]->may_point;
    }
    if (logic.width == 1 && !result->unknown)
        affine_keep_low(&algebra->box, &result->affine, 1, false);
}
