// An instruction's dotted name, such as ld.global.v4.f32, taken apart once for all its uses.
#pragma once

#include "kernel/ptx/lexer.h"

struct ptx_type {
    uint8_t bits; // 1 for a predicate, 0 for no type
    bool is_integer, is_signed;
};

enum ptx_space { SPACE_GENERIC, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAMETER };

// How an instruction ends its block.
enum ptx_control { CONTROL_NONE, CONTROL_BRANCH, CONTROL_INDEXED_BRANCH, CONTROL_RETURN, CONTROL_EXIT };

struct ptx_opcode {
    char *name;      // up to the first dot
    char *modifiers; // the rest, with its leading dot
    struct ptx_type types[2];
    enum ptx_space spaces[2];
    unsigned vector_length; // 4 for .v4
    enum ptx_control control;
    bool writes_first_operand;
    const struct handler *handler; // for the analysis to remember
};

struct ptx_opcode ptx_opcode_parse(struct token word);
void ptx_opcode_free(struct ptx_opcode *opcode);
// `modifier` has no dot, and "shared" also matches .shared::cta.
bool ptx_opcode_has(const struct ptx_opcode *opcode, const char *modifier);
static inline bool ptx_opcode_is(const struct ptx_opcode *opcode, const char *name) {
    return strcmp(opcode->name, name) == 0;
}

// These take one modifier or directive, dot included, and give no bits, SPACE_GENERIC or 0 for any other word.
struct ptx_type ptx_type_named(struct token word);
enum ptx_space ptx_space_named(struct token word);
unsigned ptx_vector_length(struct token word);
