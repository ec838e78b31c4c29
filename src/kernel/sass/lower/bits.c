// Moves, and operations on bits.
#include <math.h>

#include "kernel/sass/lower/opcodes.h"

enum { PREDICATES_IN_FILE = 7 };

void lower_move(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering), *source = next_operand(lowering);
    require_only(lowering, ".64.");
    if (has(lowering, "64"))
        write_pair(lowering, result, 0, read_pair(lowering, source));
    else
        write_word(lowering, result, 0, read_word(lowering, source));
}

static uint32_t next_half(struct lowering *lowering) {
    enum { FRACTION_BITS = 10, SIGN = 0x8000, INFINITE = 0x7c00 };
    const struct operand *operand = next_operand(lowering);
    double size = fabs(operand->real);
    // A sum does not keep the sign of a zero in every mode.
    if (!require(lowering, operand->form == FORM_REAL && size < 0x1p16 && (size > 0 || !signbit(operand->real))))
        return 0;
    uint64_t units = (uint64_t)(size * 0x1p24 + 0.5); // of the least half
    unsigned excess = units >> FRACTION_BITS ? 63 - FRACTION_BITS - (unsigned)__builtin_clzll(units) : 0;
    uint32_t bits = (excess << FRACTION_BITS) + (uint32_t)((units + (1ULL << excess >> 1)) >> excess);
    require(lowering, bits < INFINITE);
    return bits | (signbit(operand->real) ? SIGN : 0);
}

// The compiler loads a constant as -0 * 0 + (a, b), when the integer units are busy.
void lower_half_constants(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering), *a = next_operand(lowering), *b = next_operand(lowering);
    require_only(lowering, ".MMA.");
    require(lowering,
            a->form == FORM_REGISTER && a->reg == ZERO_REGISTER && b->form == FORM_REGISTER && b->reg == ZERO_REGISTER);
    uint32_t high = next_half(lowering), low = next_half(lowering);
    write_word(lowering, result, 0, lower_constant(lowering, high << 16 | low));
}

// A predicate before the result says whether that is not zero, joined with the last operand.
void lower_logic(struct lowering *lowering) {
    const struct operand *flag = next_if_predicate(lowering), *result = next_operand(lowering);
    slot inputs[3];
    require_only(lowering, ".LUT.PAND.");
    for (int i = 0; i < 3; i++)
        inputs[i] = read_word(lowering, next_operand(lowering));
    uint32_t table = read_immediate(lowering, next_operand(lowering)) & TABLE_ALL;
    slot value = emit(lowering, MICRO_LOGIC, table, inputs[0], inputs[1], inputs[2]);
    slot last = read_predicate(lowering, next_operand(lowering));
    write_word(lowering, result, 0, value);
    if (!flag)
        return;
    slot is_zero = emit_binary(lowering, MICRO_EQUAL, emit_extension(lowering, value, false), NO_SLOT);
    write_predicate(
        lowering, flag,
        emit_test(lowering, has(lowering, "PAND") ? ~TABLE_A & TABLE_B : ~TABLE_A | TABLE_B, is_zero, last));
}

static slot read_truth(struct lowering *lowering, const struct operand *operand) {
    if (operand->form != FORM_REGISTER)
        return read_predicate(lowering, operand);
    require(lowering, strcmp(operand->suffix, "SIGN") == 0 && !operand->negated && !operand->inverted);
    return emit(lowering, MICRO_SHIFT_RIGHT, SHIFT_32, read_register(lowering, operand->reg),
                lower_constant(lowering, 31), NO_SLOT);
}

void lower_predicate_logic(struct lowering *lowering) {
    const struct operand *results = next_operand(lowering);
    slot inputs[3];
    next_operand(lowering);
    require_only(lowering, ".LUT.");
    for (int i = 0; i < 3; i++)
        inputs[i] = read_truth(lowering, next_operand(lowering));
    for (int i = 0; i < 2; i++) {
        uint32_t table = (read_immediate(lowering, next_operand(lowering)) & TABLE_ALL) | LOGIC_ONE_BIT;
        write_predicate(lowering, &results[i], emit(lowering, MICRO_LOGIC, table, inputs[0], inputs[1], inputs[2]));
    }
}

void lower_sign_extension(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    slot value = read_word(lowering, next_operand(lowering));
    uint32_t bits = read_immediate(lowering, next_operand(lowering));
    require_only(lowering, ".U32.");
    require(lowering, bits && bits <= 32);
    write_word(lowering, result, 0,
               emit_unary(lowering, has(lowering, "U32") ? MICRO_LOW : MICRO_SIGNED_LOW, bits, value));
}

void lower_bit_mask(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    slot position = emit_extension(lowering, read_word(lowering, next_operand(lowering)), false);
    slot width = emit_extension(lowering, read_word(lowering, next_operand(lowering)), false);
    slot ones =
        emit_binary(lowering, MICRO_ADD, emit_binary(lowering, MICRO_SHIFT_LEFT, lower_constant(lowering, 1), width),
                    lower_constant(lowering, UINT64_MAX));
    require_only(lowering, ".");
    write_word(lowering, result, 0, emit_binary(lowering, MICRO_SHIFT_LEFT, ones, position));
}

// Most only widen the first operand's lowest bytes, and are better written as that.
void lower_permute(struct lowering *lowering) {
    static const struct {
        uint32_t selector, bits;
        bool is_signed;
    } extensions[] = {{0x7710, 16, false}, {0x7610, 16, false}, {0x5410, 16, false},
                      {0x7770, 8, false},  {0x9910, 16, true},  {0x8880, 8, true}};
    const struct operand *result = next_operand(lowering);
    slot low = read_word(lowering, next_operand(lowering)), selector = read_word(lowering, next_operand(lowering));
    slot high = read_word(lowering, next_operand(lowering));
    require_only(lowering, ".");
    for (size_t i = 0; i < COUNT_OF(extensions) && high == NO_SLOT; i++) {
        if (selector == lower_constant(lowering, extensions[i].selector)) {
            write_word(
                lowering, result, 0,
                emit_unary(lowering, extensions[i].is_signed ? MICRO_SIGNED_LOW : MICRO_LOW, extensions[i].bits, low));
            return;
        }
    }
    write_word(lowering, result, 0, emit(lowering, MICRO_PERMUTE, 0, low, selector, high));
}

static void lower_unary(struct lowering *lowering, enum micro_kind kind, uint32_t detail, const char *modifiers) {
    const struct operand *result = next_operand(lowering);
    require_only(lowering, modifiers);
    write_word(lowering, result, 0, emit_unary(lowering, kind, detail, read_word(lowering, next_operand(lowering))));
}

void lower_leading_one(struct lowering *lowering) {
    const struct register_note *source = read_note(lowering, &lowering->instruction->operands[1]);
    require(lowering, has(lowering, "U32"));
    lower_unary(lowering, MICRO_LEADING_ONE, has(lowering, "SH"), ".U32.SH.");
    if (source && source->role == ROLE_ACTIVE_LANES && !has(lowering, "SH"))
        write_role(lowering, ROLE_LEADING_LANE, 0);
}

void lower_count_ones(struct lowering *lowering) {
    lower_unary(lowering, MICRO_COUNT_ONES, 0, ".");
}

void lower_reverse(struct lowering *lowering) {
    lower_unary(lowering, MICRO_REVERSE, 0, ".");
}

// Takes the operand that names a file of predicates, and returns the first of them.
static unsigned next_predicate_file(struct lowering *lowering) {
    const struct operand *file = next_operand(lowering);
    bool uniform = strcmp(file->suffix, "UPR") == 0;
    require(lowering, file->form == FORM_NAME && (uniform || strcmp(file->suffix, "PR") == 0));
    return uniform ? FIRST_UNIFORM_PREDICATE : FIRST_PREDICATE;
}

// From "B2" to 16.
static unsigned byte_position(struct lowering *lowering, const char *name) {
    bool named = name[0] == 'B' && name[1] >= '0' && name[1] <= '3' && (!name[2] || strcmp(name + 2, ".") == 0);
    require(lowering, named || !*name);
    return named ? 8U * (unsigned)(name[1] - '0') : 0;
}

void lower_pack_predicates(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    unsigned first = next_predicate_file(lowering),
             position = byte_position(lowering, lowering->instruction->modifiers + 1);
    slot value = read_word(lowering, next_operand(lowering));
    uint32_t chosen = read_immediate(lowering, next_operand(lowering));
    require(lowering, !(chosen >> PREDICATES_IN_FILE));
    value =
        emit(lowering, MICRO_LOGIC, TABLE_A & ~TABLE_B, value, lower_constant(lowering, chosen << position), NO_SLOT);
    for (unsigned i = 0; i < PREDICATES_IN_FILE; i++)
        if (chosen >> i & 1)
            value = emit_binary(lowering, MICRO_ADD_32, value,
                                emit_binary(lowering, MICRO_SHIFT_LEFT, read_register(lowering, first + i),
                                            lower_constant(lowering, position + i)));
    write_word(lowering, result, 0, value);
}

void lower_unpack_predicates(struct lowering *lowering) {
    unsigned first = next_predicate_file(lowering);
    struct operand source = *next_operand(lowering);
    unsigned position = byte_position(lowering, source.suffix);
    *source.suffix = '\0';
    slot value = read_word(lowering, &source);
    uint32_t chosen = lowering->next->form == FORM_NONE ? UINT32_MAX : read_immediate(lowering, next_operand(lowering));
    require_only(lowering, ".");
    for (unsigned i = 0; i < PREDICATES_IN_FILE; i++) {
        slot bit = emit(lowering, MICRO_SHIFT_RIGHT, SHIFT_32, value, lower_constant(lowering, position + i), NO_SLOT);
        write_predicate(lowering, &(struct operand){FORM_PREDICATE, .reg = (uint16_t)(first + i)},
                        chosen >> i & 1 ? emit_unary(lowering, MICRO_LOW, 1, bit) : read_register(lowering, first + i));
    }
}
