// The state of turning one instruction into operations, and how its operands are read and written.
#pragma once

#include "base/key_map.h"
#include "kernel/sass/program.h"

// What a register is known to hold from earlier in its block.
enum role { ROLE_NONE, ROLE_CONSTANT, ROLE_FUNCTION, ROLE_ACTIVE_LANES, ROLE_LEADING_LANE, ROLE_IS_LEADER };

struct register_note {
    enum role role;
    uint32_t number; // the constant, or the function's index among the symbols
    uint16_t guard;  // under which it was last written, if its shadow has that value; else 0
    bool guard_negated;
};

struct result {
    uint16_t reg;
    slot value;
    struct register_note note;
};

struct lowering {
    struct program *program;
    const struct listing *listing;
    struct key_map constants;
    uint32_t *used_bytes; // by instruction, where the compiler says so; else 0
    bool has_dependency_wait, has_variables;
    uint32_t block;
    struct register_note notes[REGISTER_LIMIT];

    // Of the instruction in hand.
    const struct instruction *instruction;
    const struct operand *next; // that has not been read
    slot guard, next_temporary;
    ARRAY(struct result) results;
    bool refused; // it has a form that is not modelled
};

slot lower_constant(struct lowering *lowering, uint64_t number);
slot emit(struct lowering *lowering, enum micro_kind kind, uint32_t detail, slot a, slot b, slot c);

static inline slot emit_unary(struct lowering *lowering, enum micro_kind kind, uint32_t detail, slot a) {
    return emit(lowering, kind, detail, a, NO_SLOT, NO_SLOT);
}

static inline slot emit_binary(struct lowering *lowering, enum micro_kind kind, slot a, slot b) {
    return emit(lowering, kind, 0, a, b, NO_SLOT);
}

// From 32 bits to 64.
static inline slot emit_extension(struct lowering *lowering, slot value, bool is_signed) {
    return emit_unary(lowering, is_signed ? MICRO_SIGNED_LOW : MICRO_LOW, 32, value);
}

static inline slot emit_test(struct lowering *lowering, uint32_t table, slot a, slot b) {
    return emit(lowering, MICRO_LOGIC, (table & TABLE_ALL) | LOGIC_ONE_BIT, a, b, NO_SLOT);
}

static inline bool has(const struct lowering *lowering, const char *modifier) {
    return instruction_has(lowering->instruction, modifier);
}

// Refuses the instruction unless the condition holds, and returns that.
static inline bool require(struct lowering *lowering, bool condition) {
    lowering->refused |= !condition;
    return condition;
}

static inline bool require_only(struct lowering *lowering, const char *modifiers) {
    return require(lowering, instruction_has_only(lowering->instruction, modifiers));
}

// The next operand; past the last, one of FORM_NONE. The second takes only a predicate, and may return NULL.
const struct operand *next_operand(struct lowering *lowering);
const struct operand *next_if_predicate(struct lowering *lowering);

// Each of these refuses an operand of another form.
slot read_register(struct lowering *lowering, unsigned reg);
slot read_word(struct lowering *lowering, const struct operand *operand);
slot read_pair(struct lowering *lowering, const struct operand *operand);
slot read_real(struct lowering *lowering, const struct operand *operand, bool is_double);
slot read_predicate(struct lowering *lowering, const struct operand *operand);
uint32_t read_immediate(struct lowering *lowering, const struct operand *operand);
// Of a bank or of local memory, with `skip` bytes added.
slot read_offset(struct lowering *lowering, const struct operand *operand, uint32_t skip);
slot read_bank(struct lowering *lowering, const struct operand *operand, uint32_t skip, uint32_t size);
// NULL unless the operand is a register or predicate, as it is, whose note holds under the instruction's guard.
const struct register_note *read_note(const struct lowering *lowering, const struct operand *operand);

// Results take effect together, when the instruction ends. `skip` counts registers on from the operand's.
void write_word(struct lowering *lowering, const struct operand *operand, unsigned skip, slot value);
void write_pair(struct lowering *lowering, const struct operand *operand, unsigned skip, slot value);
void write_predicate(struct lowering *lowering, const struct operand *operand, slot value);
// For the latest result.
void write_role(struct lowering *lowering, enum role role, uint32_t number);
void commit_results(struct lowering *lowering);
