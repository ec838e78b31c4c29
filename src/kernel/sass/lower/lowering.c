#include "kernel/sass/lower/lowering.h"

#include "base/hash.h"

slot lower_constant(struct lowering *lowering, uint64_t number) {
    void **place = key_map_place(&lowering->constants, hash_word(0, number)); // which is one to one
    if (!*place) {
        ARRAY_PUSH(lowering->program->constants, number);
        *place = (char *)lowering + lowering->program->constants.count;
    }
    return FIRST_CONSTANT + (slot)((char *)*place - (char *)lowering - 1);
}

static void emit_into(struct lowering *lowering, slot result, enum micro_kind kind, slot a, slot b, slot c) {
    ARRAY_PUSH(lowering->program->micros, (struct micro){kind, 0, result, a, b, c});
}

slot emit(struct lowering *lowering, enum micro_kind kind, uint32_t detail, slot a, slot b, slot c) {
    slot result = lowering->next_temporary;
    lowering->next_temporary += require(lowering, result + 1 < SLOT_LIMIT);
    ARRAY_PUSH(lowering->program->micros, (struct micro){kind, detail, result, a, b, c});
    return result;
}

const struct operand *next_operand(struct lowering *lowering) {
    return require(lowering, lowering->next->form != FORM_NONE) ? lowering->next++ : lowering->next;
}

const struct operand *next_if_predicate(struct lowering *lowering) {
    return lowering->next->form == FORM_PREDICATE ? lowering->next++ : NULL;
}

static bool was_written_under_guard(const struct lowering *lowering, unsigned reg, bool opposite) {
    const struct operand *guard = &lowering->instruction->guard;
    const struct register_note *note = &lowering->notes[reg];
    return note->guard == guard->reg && note->guard_negated == (guard->inverted != opposite);
}

slot read_register(struct lowering *lowering, unsigned reg) {
    if (reg == ZERO_REGISTER || reg == TRUE_PREDICATE || !require(lowering, reg < REGISTER_LIMIT))
        return lower_constant(lowering, reg == TRUE_PREDICATE);
    return was_written_under_guard(lowering, reg, false) ? FIRST_SHADOW + reg : reg;
}

const struct register_note *read_note(const struct lowering *lowering, const struct operand *operand) {
    if ((operand->form != FORM_REGISTER && operand->form != FORM_PREDICATE) || operand->negated || operand->inverted)
        return NULL;
    const struct register_note *note = &lowering->notes[operand->reg];
    return !note->guard || was_written_under_guard(lowering, operand->reg, false) ? note : NULL;
}

slot read_offset(struct lowering *lowering, const struct operand *operand, uint32_t skip) {
    slot fixed = lower_constant(lowering, (uint32_t)operand->integer + skip);
    require(lowering, (operand->form == FORM_BANK || operand->form == FORM_ADDRESS) && !operand->scaled);
    if (operand->reg == ZERO_REGISTER && operand->uniform == ZERO_REGISTER)
        return fixed;
    return emit_extension(lowering,
                          emit(lowering, MICRO_ADD_32, 0, read_register(lowering, operand->reg),
                               read_register(lowering, operand->uniform), fixed),
                          false);
}

slot read_bank(struct lowering *lowering, const struct operand *operand, uint32_t skip, uint32_t size) {
    return emit(lowering, MICRO_LOAD_BANK, size, read_offset(lowering, operand, skip),
                lower_constant(lowering, operand->bank), NO_SLOT);
}

// -x, and ~x as -x - 1.
static slot apply_sign(struct lowering *lowering, const struct operand *operand, slot value) {
    slot minus_one = lower_constant(lowering, UINT64_MAX);
    require(lowering, !operand->absolute && !*operand->suffix && !(operand->negated && operand->inverted));
    if (operand->negated || operand->inverted)
        value = emit_binary(lowering, MICRO_MULTIPLY, value, minus_one);
    return operand->inverted ? emit_binary(lowering, MICRO_ADD, value, minus_one) : value;
}

slot read_word(struct lowering *lowering, const struct operand *operand) {
    if (operand->form == FORM_INTEGER)
        return lower_constant(lowering, (uint32_t)operand->integer);
    if (operand->form == FORM_BANK)
        return apply_sign(lowering, operand, read_bank(lowering, operand, 0, sizeof(uint32_t)));
    require(lowering, operand->form == FORM_REGISTER);
    return apply_sign(lowering, operand, read_register(lowering, operand->reg));
}

slot read_pair(struct lowering *lowering, const struct operand *operand) {
    if (operand->form == FORM_INTEGER)
        return lower_constant(lowering, (uint64_t)operand->integer);
    if (operand->form == FORM_BANK)
        return apply_sign(lowering, operand, read_bank(lowering, operand, 0, sizeof(uint64_t)));
    require(lowering, operand->form == FORM_REGISTER);
    return apply_sign(lowering, operand,
                      operand->reg == ZERO_REGISTER
                          ? NO_SLOT
                          : emit_binary(lowering, MICRO_PAIR, read_register(lowering, operand->reg),
                                        read_register(lowering, operand->reg + 1U)));
}

static slot real_constant(struct lowering *lowering, double real, bool is_double) {
    uint64_t bits = 0;
    float single = (float)real;
    require(lowering, real == real); // the text does not give all bits of a NaN
    memcpy(&bits, is_double ? (void *)&real : (void *)&single, is_double ? sizeof real : sizeof single);
    return lower_constant(lowering, bits);
}

slot read_real(struct lowering *lowering, const struct operand *operand, bool is_double) {
    if (operand->form == FORM_REAL)
        return real_constant(lowering, operand->real, is_double);
    struct operand plain = *operand;
    plain.negated = plain.absolute = false;
    require(lowering, operand->form != FORM_INTEGER && !operand->inverted);
    slot value = is_double ? read_pair(lowering, &plain) : read_word(lowering, &plain);
    unsigned magnitude_bits = is_double ? 63 : 31;
    if (operand->absolute)
        value = emit_unary(lowering, MICRO_LOW, magnitude_bits, value);
    return operand->negated ? emit_binary(lowering, MICRO_ADD, value, lower_constant(lowering, 1ULL << magnitude_bits))
                            : value;
}

slot read_predicate(struct lowering *lowering, const struct operand *operand) {
    require(lowering, operand->form == FORM_PREDICATE && !operand->negated && !*operand->suffix);
    if (operand->reg == TRUE_PREDICATE)
        return lower_constant(lowering, !operand->inverted);
    slot value = read_register(lowering, operand->reg);
    return operand->inverted ? emit_test(lowering, ~TABLE_A, value, NO_SLOT) : value;
}

uint32_t read_immediate(struct lowering *lowering, const struct operand *operand) {
    require(lowering, operand->form == FORM_INTEGER);
    return (uint32_t)operand->integer;
}

static void add_result(struct lowering *lowering, unsigned reg, slot value) {
    struct result result = {(uint16_t)reg, .value = value};
    if (value >= FIRST_CONSTANT)
        result.note = (struct register_note){
            ROLE_CONSTANT, .number = (uint32_t)lowering->program->constants.items[value - FIRST_CONSTANT]};
    else if (value < FIRST_TEMPORARY) // an earlier result may overwrite it
        result.value = emit_unary(lowering, MICRO_MOVE, 0, value);
    ARRAY_PUSH(lowering->results, result);
}

void write_word(struct lowering *lowering, const struct operand *operand, unsigned skip, slot value) {
    if (require(lowering, operand->form == FORM_REGISTER) && operand->reg != ZERO_REGISTER &&
        operand->reg % FIRST_UNIFORM + skip < ZERO_REGISTER)
        add_result(lowering, operand->reg + skip, value);
}

void write_pair(struct lowering *lowering, const struct operand *operand, unsigned skip, slot value) {
    write_word(lowering, operand, skip + 1, emit_unary(lowering, MICRO_HIGH_HALF, 0, value));
    write_word(lowering, operand, skip, value);
}

void write_predicate(struct lowering *lowering, const struct operand *operand, slot value) {
    if (require(lowering, operand->form == FORM_PREDICATE) && operand->reg != TRUE_PREDICATE)
        add_result(lowering, operand->reg, value);
}

void write_role(struct lowering *lowering, enum role role, uint32_t number) {
    if (lowering->results.count)
        lowering->results.items[lowering->results.count - 1].note = (struct register_note){role, .number = number};
}

// Code under a guard reuses registers freely, and what they held before must not blur what it reads from them.
static void commit_guarded(struct lowering *lowering, struct result *result) {
    slot shadow = FIRST_SHADOW + result->reg;
    slot otherwise = was_written_under_guard(lowering, result->reg, true) ? shadow : result->reg;
    emit_into(lowering, result->reg, MICRO_SELECT, lowering->guard, result->value, otherwise);
    emit_into(lowering, shadow, MICRO_MOVE, result->value, NO_SLOT, NO_SLOT);
    result->note.guard = lowering->instruction->guard.reg;
    result->note.guard_negated = lowering->instruction->guard.inverted;
}

void commit_results(struct lowering *lowering) {
    ARRAY_EACH (result, lowering->results) {
        if (operand_is_true(&lowering->instruction->guard))
            emit_into(lowering, result->reg, MICRO_MOVE, result->value, NO_SLOT, NO_SLOT);
        else
            commit_guarded(lowering, result);
        lowering->notes[result->reg] = result->note;
    }
    ARRAY_EACH (result, lowering->results)
        for (unsigned reg = 0; result->reg >= FIRST_PREDICATE && reg < REGISTER_LIMIT; reg++)
            if (lowering->notes[reg].guard == result->reg)
                lowering->notes[reg] = (struct register_note){0};
    lowering->results.count = 0;
}
