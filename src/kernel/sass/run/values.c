#include "kernel/sass/run/values.h"

#include "kernel/sass/run/logic.h"
#include "kernel/sass/run/scalars.h"

uint64_t value_fix(struct algebra *algebra, const struct value *value, uint64_t mask) {
    if (!value->is_high)
        return affine_fix(&algebra->box, &value->affine, mask);
    struct value flat = *value;
    value_flatten(algebra, &flat);
    return affine_fix(&algebra->box, &flat.affine, mask);
}

static uint32_t latest_heard(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// A pointer or null is still that pointer, when it is used. A pointer or something else has an unknown base too.
static base base_in_join(const struct algebra *algebra, const struct value *value) {
    bool is_null = !value->unknown && !(uint32_t)value->affine.first && !value->is_high &&
                   !affine_axes(&algebra->box, &value->affine, UINT32_MAX);
    return value->base || is_null ? value->base : UNKNOWN_BASE;
}

static bool are_same(const struct algebra *algebra, const struct value *a, const struct value *b, uint64_t mask) {
    struct affine difference;
    affine_add(&difference, &a->affine, &b->affine, UINT64_MAX);
    mask = a->is_high ? UINT64_MAX : mask;
    return a->is_high == b->is_high && a->base == b->base && !(difference.first & mask) &&
           !affine_axes(&algebra->box, &difference, mask);
}

bool value_join(struct algebra *algebra, struct value *into, const struct value *other, uint64_t mask) {
    bool same = !into->unknown && !other->unknown && are_same(algebra, into, other, mask);
    if (same && into->argument && into->argument == other->argument && into->inputs == other->inputs)
        return false;
    input_set inputs = value_inputs(algebra, into) | value_inputs(algebra, other);
    if (same) {
        bool learns =
            into->argument || into->inputs != inputs || other->mixed > into->mixed || other->is_upper > into->is_upper;
        into->inputs = inputs;
        into->argument = 0;
        into->mixed |= other->mixed;
        into->is_upper |= other->is_upper;
        return learns;
    }
    base joined = into->base == other->base
                      ? into->base
                      : bases_join(&algebra->bases, base_in_join(algebra, into), base_in_join(algebra, other));
    uint32_t heard = latest_heard(into->heard, other->heard);
    bool may_point = into->may_point || other->may_point;
    bool changed = !into->unknown || into->base != joined || into->heard != heard || into->inputs != inputs ||
                   into->may_point != may_point;
    *into = (struct value){.inputs = inputs, .base = joined, .unknown = true, .may_point = may_point, .heard = heard};
    return changed;
}

static void add(struct algebra *algebra, bool only_32_bits, const struct value *const terms[3], struct value *sum) {
    *sum = *terms[0];
    if (!only_32_bits)
        value_flatten(algebra, sum);
    for (int i = 1; i < 3; i++) {
        const struct value *term = terms[i];
        struct value flat;
        if (term->is_high && (sum->is_high || !only_32_bits)) {
            flat = *term;
            value_flatten(algebra, &flat);
            term = &flat;
        } else if (term->is_high) {
            affine_scale(&sum->affine, 1ULL << 32);
            sum->is_high = true;
        }
        affine_add(&sum->affine, &sum->affine, &term->affine, sum->is_high && !term->is_high ? 1ULL << 32 : 1);
        sum->unknown |= term->unknown;
        sum->is_upper |= term->is_upper;
        sum->may_point |= term->may_point;
        sum->heard = latest_heard(sum->heard, term->heard);
        if (term->base && sum->base) {
            // One of them must be taken off, though it may have been inverted as bits.
            sum->base =
                bases_join(&algebra->bases, bases_join(&algebra->bases, sum->base, term->base), SUBTRACTED_BASE);
            sum->unknown = sum->unknown || !bases_pin(&algebra->bases, sum->base);
        } else if (term->base) {
            sum->base = term->base;
        }
    }
    sum->is_high &= !sum->unknown;
}

static void take_high_half(struct algebra *algebra, const struct value *whole, struct value *half) {
    *half = *whole;
    value_flatten(algebra, half);
    half->is_high = !half->unknown;
    half->is_upper = half->base != NO_BASE;
    if (!affine_axes(&algebra->box, &half->affine, UINT32_MAX))
        value_flatten(algebra, half);
}

static bool pin_both(struct algebra *algebra, const struct value *a, const struct value *b) {
    bool knows_a = bases_pin(&algebra->bases, a->base), knows_b = bases_pin(&algebra->bases, b->base);
    return knows_a && knows_b;
}

// The high half says which pointer it is.
static void pair(struct algebra *algebra, struct value low, const struct value *high, struct value *whole) {
    *whole = *high;
    whole->unknown |= low.unknown;
    whole->heard = latest_heard(low.heard, high->heard);
    if (!whole->unknown && low.base != high->base)
        whole->unknown = !pin_both(algebra, &low, high);
    whole->is_high = false;
    whole->is_upper = low.is_upper;
    if (whole->unknown)
        return;
    struct affine difference;
    value_flatten(algebra, &low);
    affine_add(&difference, &low.affine, &high->affine, UINT64_MAX);
    if (high->is_high && !(uint32_t)difference.first && !affine_axes(&algebra->box, &difference, UINT32_MAX))
        return;
    if (high->is_high)
        affine_shift_right(&algebra->box, &whole->affine, 32, false);
    affine_keep_low(&algebra->box, &low.affine, 32, false);
    affine_add(&whole->affine, &low.affine, &whole->affine, 1ULL << 32);
}

static void choose(struct algebra *algebra, const struct value *const operands[3], struct value *chosen) {
    if (!operands[0]->unknown) {
        *chosen = *operands[value_fix(algebra, operands[0], 1) ? 1 : 2];
    } else {
        *chosen = *operands[1];
        value_join(algebra, chosen, operands[2], UINT64_MAX);
        chosen->heard = chosen->unknown ? latest_heard(chosen->heard, operands[0]->heard) : 0;
    }
    chosen->inputs |= value_inputs(algebra, operands[0]);
}

static void keep_low(struct algebra *algebra, const struct micro *micro, const struct value *whole, struct value *low) {
    *low = *whole;
    low->may_point = false;
    if (low->base && micro->detail < 32) {
        low->unknown = low->unknown || (micro->detail <= ALIGNMENT_BITS && !low->is_upper
                                            ? bases_have_variable(&algebra->bases, low->base)
                                            : !bases_pin(&algebra->bases, low->base));
        low->base = NO_BASE;
        low->is_upper = false;
    }
    value_flatten(algebra, low);
    if (!low->unknown)
        affine_keep_low(&algebra->box, &low->affine, micro->detail, micro->kind == MICRO_SIGNED_LOW);
}

static bool is_zero(const struct algebra *algebra, const struct value *value) {
    return !value->unknown && !value->base && !value->affine.first &&
           !affine_axes(&algebra->box, &value->affine, UINT64_MAX);
}

static void multiply(struct thread_box *box, struct affine *a, struct affine *b, struct affine *product) {
    bool fixes_a = affine_cost_of_fixing(box, a, UINT64_MAX) < affine_cost_of_fixing(box, b, UINT64_MAX);
    *product = fixes_a ? *b : *a;
    affine_scale(product, affine_fix(box, fixes_a ? a : b, UINT64_MAX));
}

static void shift_right(struct algebra *algebra, uint32_t flags, struct value *value, uint64_t distance) {
    if (!(flags & SHIFT_32))
        value_flatten(algebra, value);
    else if (!value->is_high)
        affine_scale(&value->affine, 1ULL << 32);
    distance += flags & SHIFT_32 ? 32 : 0;
    if (distance < 64 || flags & SHIFT_SIGNED)
        affine_shift_right(&algebra->box, &value->affine, distance < 64 ? (unsigned)distance : 63,
                           flags & SHIFT_SIGNED);
    else
        value->affine = (struct affine){.first = 0};
}

// For those whose result is a number, and no pointer, and that need both operands known.
static void compute_number(struct algebra *algebra, const struct micro *micro, struct value a, struct value b,
                           struct affine *result) {
    struct thread_box *box = &algebra->box;
    value_flatten(algebra, &b);
    if (micro->kind == MICRO_SHIFT_RIGHT) {
        shift_right(algebra, micro->detail, &a, affine_fix(box, &b.affine, UINT32_MAX));
        *result = a.affine;
        return;
    }
    value_flatten(algebra, &a);
    if (micro->kind == MICRO_MULTIPLY) {
        multiply(box, &a.affine, &b.affine, result);
    } else if (micro->kind == MICRO_SHIFT_LEFT) {
        uint64_t distance = affine_fix(box, &b.affine, UINT32_MAX);
        *result = a.affine;
        affine_scale(result, distance < 64 ? 1ULL << distance : 0);
    } else if (micro->kind == MICRO_LESS) {
        result->first = affine_less(box, &a.affine, &b.affine, micro->detail & LESS_SIGNED);
    } else if (micro->kind == MICRO_EQUAL) {
        result->first = affine_equal(box, &a.affine, &b.affine);
    } else {
        uint64_t mask = scalar_operand_mask(micro);
        result->first = scalar_compute(micro, affine_fix(box, &a.affine, mask), affine_fix(box, &b.affine, mask));
    }
}

// A carry goes only into the other half of the same sum, and a pointer is not null wherever it points.
static bool depends_on_place(const struct algebra *algebra, const struct micro *micro, const struct value *a,
                             const struct value *b) {
    if (micro->kind == MICRO_LESS)
        return !(micro->detail & LESS_FOR_CARRY);
    return micro->kind != MICRO_EQUAL || !(is_zero(algebra, a) || is_zero(algebra, b));
}

static void compute_from_two(struct algebra *algebra, const struct micro *micro, const struct value *a,
                             const struct value *b, struct value *result) {
    *result = (struct value){.unknown = a->unknown || b->unknown};
    if (micro->kind == MICRO_MULTIPLY && a->base && !b->unknown && (uint32_t)b->affine.first == UINT32_MAX)
        result->base = SUBTRACTED_BASE;
    if (result->unknown) {
        result->unknown = micro->kind != MICRO_MULTIPLY || !(is_zero(algebra, a) || is_zero(algebra, b));
        result->heard = result->unknown ? latest_heard(a->heard, b->heard) : 0;
        return;
    }
    if ((a->base || b->base) && depends_on_place(algebra, micro, a, b))
        result->unknown = !pin_both(algebra, a, b);
    if (!result->unknown)
        compute_number(algebra, micro, *a, *b, &result->affine);
}

// Only the operands that it takes bytes from need be known.
static void permute(struct algebra *algebra, const struct value *const operands[3], struct value *result) {
    *result = (struct value){.unknown = true, .heard = latest_heard(operands[0]->heard, operands[2]->heard)};
    if (operands[1]->unknown || operands[1]->base)
        return;
    uint64_t selector = value_fix(algebra, operands[1], UINT16_MAX), bytes = 0;
    for (unsigned i = 0; i < 4; i++) {
        bool from_high = selector >> 4 * i & 4;
        const struct value *source = operands[from_high ? 2 : 0];
        if (source->unknown || !bases_pin(&algebra->bases, source->base))
            return;
        bytes |= value_fix(algebra, source, UINT32_MAX) << (from_high ? 32 : 0);
    }
    *result = value_of(scalar_permute(bytes, (uint32_t)selector));
}

static void compute(struct algebra *algebra, const struct micro *micro, const struct value *const operands[3],
                    struct value *result) {
    switch (micro->kind) {
    case MICRO_ADD:
    case MICRO_ADD_32:
        add(algebra, micro->kind == MICRO_ADD_32, operands, result);
        break;
    case MICRO_LOW:
    case MICRO_SIGNED_LOW:
        keep_low(algebra, micro, operands[0], result);
        break;
    case MICRO_HIGH_HALF:
        take_high_half(algebra, operands[0], result);
        break;
    case MICRO_PAIR:
        pair(algebra, *operands[0], operands[1], result);
        break;
    case MICRO_LOGIC:
        logic_compute(algebra, micro->detail, operands, result);
        break;
    case MICRO_PERMUTE:
        permute(algebra, operands, result);
        break;
    default:
        compute_from_two(algebra, micro, operands[0], operands[1], result);
    }
}

static bool tests_argument(const struct micro *micro, const struct value *a, const struct value *b) {
    return micro->kind == MICRO_COMPARE_REAL && !(micro->detail & REAL_DOUBLE) && a->argument && !a->base &&
           micro->b >= FIRST_CONSTANT && !b->unknown;
}

void value_compute(struct algebra *algebra, const struct micro *micro, const struct value *const operands[3],
                   struct value *result) {
    const struct value *a = operands[0], *b = operands[1], *c = operands[2];
    if (micro->kind == MICRO_MOVE) {
        *result = *a;
    } else if (micro->kind == MICRO_UNKNOWN) {
        *result = (struct value){.unknown = true, .may_point = true, .heard = a->heard};
    } else if (micro->kind == MICRO_SELECT) {
        choose(algebra, operands, result);
    } else if (tests_argument(micro, a, b)) {
        inputs_test(&algebra->inputs,
                    (struct real_test){4U * (a->argument - 1U), micro->detail, (uint32_t)b->affine.first});
        *result = value_of(scalar_compute(micro, (uint32_t)a->affine.first, b->affine.first));
        result->inputs = a->inputs;
    } else {
        for (int i = 0; (a->mixed | b->mixed | c->mixed) && micro->kind != MICRO_LOGIC && i < 3; i++)
            bases_pin(&algebra->bases, operands[i]->mixed ? operands[i]->base : NO_BASE);
        compute(algebra, micro, operands, result);
        result->inputs = value_inputs(algebra, a) | value_inputs(algebra, b) | value_inputs(algebra, c);
        result->argument = 0;
    }
}
