// nvdisasm's text as instructions. What it prints is undocumented, so whatever has no known form is marked.
#pragma once

#include "kernel/sass/code.h"

// All four register files in one numbering. The last of each reads as zero, or as true.
enum {
    FIRST_UNIFORM = 256,
    FIRST_PREDICATE = 512,
    FIRST_UNIFORM_PREDICATE = 520,
    REGISTER_LIMIT = 528,
    STACK_POINTER = 1,
    ZERO_REGISTER = FIRST_UNIFORM - 1,
    TRUE_PREDICATE = FIRST_UNIFORM_PREDICATE - 1,
};

enum { OPERANDS_MAX = 10, OPCODE_SIZE = 24, MODIFIERS_SIZE = 80, SUFFIX_SIZE = 24 };

enum operand_form {
    FORM_NONE,
    FORM_REGISTER,
    FORM_PREDICATE,
    FORM_INTEGER,
    FORM_REAL,
    FORM_BANK,
    FORM_ADDRESS,
    FORM_NAME
};

struct operand {
    uint8_t form;
    bool negated, inverted, absolute; // -x, ~x or !x, |x|
    bool narrow;                      // an address's register is 32 bits wide
    bool scaled;                      // or is multiplied, as for shared memory
    uint8_t bank;
    uint16_t reg, uniform; // a bank's or address's terms, besides `integer`
    int64_t integer;
    double real;
    char suffix[SUFFIX_SIZE]; // such as "SIGN"; or the name
};

struct instruction {
    char opcode[OPCODE_SIZE];
    char modifiers[MODIFIERS_SIZE]; // each between two dots
    struct operand guard;           // a predicate, always
    struct operand operands[OPERANDS_MAX + 1];
    unsigned count;
    bool malformed;
};

struct listing {
    uint64_t origin; // the address that was printed for the first
    ARRAY(struct instruction) instructions;
};

// Returns false unless there is a line for each of `count` instructions, in order. Free the array either way.
bool listing_parse(const char *text, size_t count, struct listing *listing);

// The index of the instruction that its last operand names, or the count.
size_t listing_target(const struct listing *listing, const struct instruction *instruction);

bool instruction_has(const struct instruction *instruction, const char *modifier);
// Whether each of its modifiers is among these, which are written as its own are.
bool instruction_has_only(const struct instruction *instruction, const char *modifiers);

static inline bool operand_is_true(const struct operand *operand) {
    return operand->form == FORM_PREDICATE && operand->reg == TRUE_PREDICATE && !operand->inverted;
}
