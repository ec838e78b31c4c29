// Sums, products, shifts and comparisons; and the floats through which integer division goes.
#include "kernel/sass/lower/opcodes.h"

#include "base/text.h"

struct carries {
    const struct operand *out[2]; // NULL if absent
};

static struct carries next_carries_out(struct lowering *lowering) {
    struct carries carries = {{next_if_predicate(lowering)}};
    carries.out[1] = next_if_predicate(lowering);
    for (int i = 0; i < 2; i++)
        if (carries.out[i] && operand_is_true(carries.out[i]))
            carries.out[i] = NULL;
    require(lowering, carries.out[0] || !carries.out[1]);
    return carries;
}

static slot next_carries_in(struct lowering *lowering) {
    slot sum = NO_SLOT;
    for (const struct operand *carry; has(lowering, "X") && (carry = next_if_predicate(lowering));) {
        slot value = read_predicate(lowering, carry);
        sum = sum == NO_SLOT ? value : value == NO_SLOT ? sum : emit_binary(lowering, MICRO_ADD, sum, value);
    }
    return sum;
}

static slot less_for_carry(struct lowering *lowering, slot a, slot b) {
    return emit(lowering, MICRO_LESS, LESS_FOR_CARRY, a, b, NO_SLOT);
}

// One term of a 32-bit sum.
struct addend {
    slot value;
    bool negated;
};

// The hardware adds ~x and 1 for -x, so -0 carries.
static slot widen_addend(struct lowering *lowering, struct addend addend) {
    if (!addend.negated)
        return emit_extension(lowering, addend.value, false);
    slot inverted = emit_binary(lowering, MICRO_ADD, addend.value, lower_constant(lowering, UINT64_MAX));
    return emit_binary(lowering, MICRO_ADD, emit_extension(lowering, inverted, false), lower_constant(lowering, 1));
}

static void write_sum(struct lowering *lowering, const struct operand *result, struct carries carries,
                      const struct addend addends[3]) {
    slot carried = next_carries_in(lowering), wide[3];
    slot sum = emit(lowering, MICRO_ADD_32, 0, addends[0].value, addends[1].value, addends[2].value);
    write_word(lowering, result, 0, carried == NO_SLOT ? sum : emit_binary(lowering, MICRO_ADD_32, sum, carried));
    if (!carries.out[0])
        return;
    for (int i = 0; i < 3; i++)
        wide[i] = addends[i].value == NO_SLOT ? NO_SLOT : widen_addend(lowering, addends[i]);
    slot total = emit(lowering, MICRO_ADD, 0, wide[0], wide[1], wide[2]);
    if (carried != NO_SLOT)
        total = emit_binary(lowering, MICRO_ADD, total, carried);
    for (uint64_t i = 0; i < 2 && carries.out[i]; i++)
        write_predicate(lowering, carries.out[i],
                        less_for_carry(lowering, lower_constant(lowering, ((i + 1) << 32) - 1), total));
}

static struct addend next_addend(struct lowering *lowering) {
    const struct operand *operand = next_operand(lowering);
    return (struct addend){read_word(lowering, operand), operand->negated};
}

void lower_add(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    struct carries carries = next_carries_out(lowering);
    struct addend addends[3] = {[2].value = NO_SLOT};
    int count = ends_with(lowering->instruction->opcode, "3") ? 3 : 2;
    bool wide = has(lowering, "64");
    require_only(lowering, wide ? ".64." : ".X.");
    for (int i = 0; i < count; i++)
        addends[i] =
            wide ? (struct addend){.value = read_pair(lowering, next_operand(lowering))} : next_addend(lowering);
    if (wide)
        write_pair(lowering, result, 0,
                   emit(lowering, MICRO_ADD, 0, addends[0].value, addends[1].value, addends[2].value));
    else
        write_sum(lowering, result, carries, addends);
}

static void multiply_wide(struct lowering *lowering, const struct operand *result, struct carries carries, slot a,
                          slot b) {
    bool is_signed = !has(lowering, "U32");
    const struct operand *addend = next_operand(lowering);
    require(lowering, addend->form != FORM_INTEGER && !carries.out[1] && !(addend->negated && carries.out[0]));
    slot product = emit_binary(lowering, MICRO_MULTIPLY, emit_extension(lowering, a, is_signed),
                               emit_extension(lowering, b, is_signed));
    slot sum = emit_binary(lowering, MICRO_ADD, product, read_pair(lowering, addend));
    slot carried = next_carries_in(lowering);
    slot total = carried == NO_SLOT ? sum : emit_binary(lowering, MICRO_ADD, sum, carried);
    if (has(lowering, "WIDE"))
        write_pair(lowering, result, 0, total);
    else
        write_word(lowering, result, 0, emit_unary(lowering, MICRO_HIGH_HALF, 0, total));
    if (carries.out[0])
        write_predicate(lowering, carries.out[0],
                        emit_test(lowering, TABLE_A | TABLE_B, less_for_carry(lowering, sum, product),
                                  less_for_carry(lowering, total, sum)));
}

void lower_multiply_add(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    struct carries carries = next_carries_out(lowering);
    slot a = read_word(lowering, next_operand(lowering)), b = read_word(lowering, next_operand(lowering));
    require_only(lowering, ".U32.X.WIDE.HI.MOV.SHL.IADD.");
    if (has(lowering, "WIDE") || has(lowering, "HI")) {
        multiply_wide(lowering, result, carries, a, b);
        return;
    }
    slot sum = read_word(lowering, next_operand(lowering)), carried = next_carries_in(lowering);
    slot product = a == NO_SLOT || b == NO_SLOT       ? NO_SLOT
                   : b == lower_constant(lowering, 1) ? a
                                                      : emit_binary(lowering, MICRO_MULTIPLY, a, b);
    if (product != NO_SLOT || carried != NO_SLOT)
        sum = emit(lowering, MICRO_ADD_32, 0, product, sum, carried);
    write_word(lowering, result, 0, sum);
}

static slot shift_right(struct lowering *lowering, uint32_t flags, slot value, slot distance) {
    return emit(lowering, MICRO_SHIFT_RIGHT, flags, value, distance, NO_SLOT);
}

static slot shifted_term(struct lowering *lowering, slot low, slot high, uint32_t distance) {
    if (!has(lowering, "HI"))
        return emit_binary(lowering, MICRO_SHIFT_LEFT, low, lower_constant(lowering, distance));
    slot rest = lower_constant(lowering, 32 - distance);
    if (high == NO_SLOT)
        return shift_right(lowering, SHIFT_32 | (has(lowering, "SX32") ? SHIFT_SIGNED : 0), low, rest);
    return emit_binary(lowering, MICRO_ADD_32,
                       emit_binary(lowering, MICRO_SHIFT_LEFT, high, lower_constant(lowering, distance)),
                       shift_right(lowering, SHIFT_32, low, rest));
}

// The first operand's sign applies after the shift.
void lower_shifted_add(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    struct carries carries = next_carries_out(lowering);
    const struct operand *first = next_operand(lowering);
    struct operand plain = *first;
    plain.negated = plain.inverted = false;
    slot low = read_word(lowering, &plain);
    struct addend addends[3] = {{0, first->negated}, next_addend(lowering), {.value = NO_SLOT}};
    slot high = has(lowering, "HI") && !has(lowering, "SX32") ? read_word(lowering, next_operand(lowering)) : NO_SLOT;
    uint32_t distance = read_immediate(lowering, next_operand(lowering));
    if (!require_only(lowering, ".HI.X.SX32.") || !require(lowering, distance < 32))
        return;
    slot term = shifted_term(lowering, low, high, distance), minus_one = lower_constant(lowering, UINT64_MAX);
    if (first->negated || first->inverted)
        term = emit_binary(lowering, MICRO_MULTIPLY, term, minus_one);
    addends[0].value = first->inverted ? emit_binary(lowering, MICRO_ADD, term, minus_one) : term;
    write_sum(lowering, result, carries, addends);
}

static slot shift_distance(struct lowering *lowering, const struct operand *operand, bool wide) {
    uint32_t limit = wide ? 64 : 32, fixed = (uint32_t)operand->integer;
    if (operand->form == FORM_INTEGER)
        return lower_constant(lowering, has(lowering, "W") ? fixed % limit : fixed < limit ? fixed : limit);
    slot distance = read_word(lowering, operand), most = lower_constant(lowering, limit);
    if (has(lowering, "W"))
        return emit_unary(lowering, MICRO_LOW, wide ? 6 : 5, distance);
    distance = emit_extension(lowering, distance, false);
    return emit(lowering, MICRO_SELECT, 0, emit_binary(lowering, MICRO_LESS, distance, most), distance, most);
}

// Shifts a pair of registers, and keeps one half.
void lower_shift(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    slot low = read_word(lowering, next_operand(lowering));
    slot distance = shift_distance(lowering, next_operand(lowering), has(lowering, "U64") || has(lowering, "S64"));
    slot high = read_word(lowering, next_operand(lowering)), shifted;
    uint32_t sign = has(lowering, "S32") || has(lowering, "S64") ? SHIFT_SIGNED : 0;
    require_only(lowering, ".L.R.W.HI.U32.S32.U64.S64.");
    require(lowering, has(lowering, "L") != has(lowering, "R"));
    if (has(lowering, "R"))
        shifted = has(lowering, "HI")
                      ? shift_right(lowering, sign | SHIFT_32, high, distance)
                      : shift_right(lowering, sign, emit_binary(lowering, MICRO_PAIR, low, high), distance);
    else if (has(lowering, "HI"))
        shifted =
            emit_unary(lowering, MICRO_HIGH_HALF, 0,
                       emit_binary(lowering, MICRO_SHIFT_LEFT, emit_binary(lowering, MICRO_PAIR, low, high), distance));
    else
        shifted = emit_binary(lowering, MICRO_SHIFT_LEFT, low, distance);
    write_word(lowering, result, 0, shifted);
}

static bool is_wide(const struct lowering *lowering) {
    return instruction_data_size(lowering->instruction) == sizeof(uint64_t);
}

static bool is_signed(const struct lowering *lowering) {
    return !has(lowering, "U32") && !has(lowering, "U64");
}

static slot next_comparand(struct lowering *lowering) {
    const struct operand *operand = next_operand(lowering);
    return is_wide(lowering) ? read_pair(lowering, operand)
                             : emit_extension(lowering, read_word(lowering, operand), is_signed(lowering));
}

static slot less(struct lowering *lowering, slot a, slot b) {
    return emit(lowering, MICRO_LESS, is_signed(lowering) ? LESS_SIGNED : 0, a, b, NO_SLOT);
}

static void write_sized(struct lowering *lowering, const struct operand *result, slot value) {
    if (is_wide(lowering))
        write_pair(lowering, result, 0, value);
    else
        write_word(lowering, result, 0, value);
}

// The predicate after the values asks for the least. One more after it must be false.
void lower_extreme(struct lowering *lowering) {
    const char *opcode = lowering->instruction->opcode;
    next_carries_out(lowering);
    const struct operand *result = next_operand(lowering);
    next_carries_out(lowering);
    require_only(lowering, ".U32.S32.U64.S64.");
    slot best = next_comparand(lowering), rivals[2];
    if (strstr(opcode, "ADD"))
        best = emit_extension(lowering,
                              emit_binary(lowering, MICRO_ADD_32, best, read_word(lowering, next_operand(lowering))),
                              is_signed(lowering));
    int count = ends_with(opcode, "3") ? 2 : 1;
    for (int i = 0; i < count; i++)
        rivals[i] = next_comparand(lowering);
    slot wants_least = read_predicate(lowering, next_operand(lowering));
    const struct operand *extra = next_if_predicate(lowering);
    require(lowering, !extra || read_predicate(lowering, extra) == NO_SLOT);
    for (int i = 0; i < count; i++)
        best =
            emit(lowering, MICRO_SELECT, 0,
                 emit_test(lowering, TABLE_A ^ TABLE_B, less(lowering, best, rivals[i]), wants_least), rivals[i], best);
    write_sized(lowering, result, best);
}

void lower_absolute(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    require_only(lowering, ".");
    slot value = next_comparand(lowering);
    slot opposite = emit_binary(lowering, MICRO_MULTIPLY, value, lower_constant(lowering, UINT64_MAX));
    write_word(lowering, result, 0, emit(lowering, MICRO_SELECT, 0, less(lowering, value, NO_SLOT), opposite, value));
}

// The first result joins the outcome with a third predicate, and the second joins its opposite.
static void write_outcome(struct lowering *lowering, const struct operand *results, slot outcome, slot third) {
    require(lowering, has(lowering, "AND") + has(lowering, "OR") + has(lowering, "XOR") == 1);
    for (int i = 0; i < 2; i++) {
        uint32_t own = i ? ~TABLE_A : TABLE_A;
        uint32_t table = has(lowering, "AND") ? own & TABLE_B : has(lowering, "OR") ? own | TABLE_B : own ^ TABLE_B;
        bool is_plain = !i && has(lowering, "AND") && third == lower_constant(lowering, 1);
        write_predicate(lowering, &results[i], is_plain ? outcome : emit_test(lowering, table, outcome, third));
    }
}

// The index of its first modifier, which as bits gives the REAL_ outcomes that pass; or 0.
static uint32_t test_of(struct lowering *lowering) {
    static const char *const tests[] = {"",      ".LT.",  ".EQ.",  ".LE.",  ".GT.",  ".NE.",  ".GE.", ".NUM.",
                                        ".NAN.", ".LTU.", ".EQU.", ".LEU.", ".GTU.", ".NEU.", ".GEU."};
    for (uint32_t test = 1; test < COUNT_OF(tests); test++)
        if (starts_with(lowering->instruction->modifiers, tests[test]))
            return test;
    return require(lowering, false);
}

static bool elects_leader(const struct lowering *lowering, const struct operand *operands) {
    const struct register_note *a = read_note(lowering, &operands[2]), *b = read_note(lowering, &operands[3]);
    return ((a && a->role == ROLE_LEADING_LANE) || (b && b->role == ROLE_LEADING_LANE)) && has(lowering, "EQ") &&
           has(lowering, "AND") && operand_is_true(&operands[1]) && operand_is_true(&operands[4]);
}

// With EX it compares high halves, and takes the low halves' outcome if they are equal.
void lower_compare(struct lowering *lowering) {
    const struct operand *results = next_operand(lowering);
    next_operand(lowering);
    require_only(lowering, ".LT.EQ.LE.GT.NE.GE.U32.U64.S64.AND.OR.XOR.EX.");
    uint32_t test = test_of(lowering);
    bool opposite = __builtin_popcount(test) == 2;
    test = opposite ? test ^ (REAL_LESS | REAL_EQUAL | REAL_GREATER) : test;
    slot a = next_comparand(lowering), b = next_comparand(lowering);
    slot outcome = test == REAL_EQUAL  ? emit_binary(lowering, MICRO_EQUAL, a, b)
                   : test == REAL_LESS ? less(lowering, a, b)
                                       : less(lowering, b, a);
    if (opposite)
        outcome = emit_test(lowering, ~TABLE_A, outcome, NO_SLOT);
    slot third = read_predicate(lowering, next_operand(lowering));
    if (has(lowering, "EX"))
        outcome = emit(lowering, MICRO_SELECT, 0, emit_binary(lowering, MICRO_EQUAL, a, b),
                       read_predicate(lowering, next_operand(lowering)), outcome);
    write_outcome(lowering, results, outcome, third);
    if (elects_leader(lowering, results))
        write_role(lowering, ROLE_IS_LEADER, 0);
}

void lower_select(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    slot (*read)(struct lowering *, const struct operand *) = is_wide(lowering) ? read_pair : read_word;
    slot a = read(lowering, next_operand(lowering)), b = read(lowering, next_operand(lowering));
    require_only(lowering, ".64.");
    write_sized(lowering, result,
                emit(lowering, MICRO_SELECT, 0, read_predicate(lowering, next_operand(lowering)), a, b));
}

void lower_compare_real(struct lowering *lowering) {
    const struct operand *results = next_operand(lowering);
    bool is_double = *lowering->instruction->opcode == 'D';
    next_operand(lowering);
    require_only(lowering, ".LT.EQ.LE.GT.NE.GE.NUM.NAN.LTU.EQU.LEU.GTU.NEU.GEU.FTZ.AND.OR.XOR.");
    uint32_t detail = test_of(lowering) | (is_double ? REAL_DOUBLE : 0) | (has(lowering, "FTZ") ? REAL_FLUSH : 0);
    slot a = read_real(lowering, next_operand(lowering), is_double);
    slot b = read_real(lowering, next_operand(lowering), is_double);
    slot outcome = emit(lowering, MICRO_COMPARE_REAL, detail, a, b, NO_SLOT);
    write_outcome(lowering, results, outcome, read_predicate(lowering, next_operand(lowering)));
}

void lower_select_real(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    slot a = read_real(lowering, next_operand(lowering), false), b = read_real(lowering, next_operand(lowering), false);
    require_only(lowering, ".");
    write_word(lowering, result, 0,
               emit(lowering, MICRO_SELECT, 0, read_predicate(lowering, next_operand(lowering)), a, b));
}

void lower_to_float(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    uint32_t flags = (is_signed(lowering) ? CONVERT_SIGNED : 0) | (has(lowering, "RP") ? CONVERT_ROUND_UP : 0);
    require_only(lowering, ".U32.S32.U64.S64.RP.F32.");
    write_word(lowering, result, 0, emit_unary(lowering, MICRO_TO_FLOAT, flags, next_comparand(lowering)));
}

void lower_to_integer(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    uint32_t flags = (is_signed(lowering) ? CONVERT_SIGNED : 0) | (is_wide(lowering) ? CONVERT_64 : 0);
    require_only(lowering, ".U32.U64.FTZ.TRUNC.NTZ.");
    require(lowering, has(lowering, "TRUNC"));
    write_sized(lowering, result,
                emit_unary(lowering, MICRO_TO_INTEGER, flags, read_real(lowering, next_operand(lowering), false)));
}

// The hardware's may differ in the last bit, which a division corrects for.
void lower_reciprocal(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering), *divisor = next_operand(lowering);
    require(lowering, strcmp(lowering->instruction->modifiers, ".RCP.") == 0);
    write_word(lowering, result, 0, emit_unary(lowering, MICRO_RECIPROCAL, 0, read_real(lowering, divisor, false)));
}
