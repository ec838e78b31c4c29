// A parsed PTX module, with every name resolved.
#pragma once

#include "base/array.h"
#include "kernel/grid.h"
#include "kernel/ptx/lines.h"
#include "kernel/ptx/opcode.h"

enum operand_kind {
    OPERAND_OTHER,     // a sink, a clock, a texture or anything else whose value we cannot know
    OPERAND_NUMBER,    // `number`; the kinds from OPERAND_VARIABLE to OPERAND_PARAMETER add it to an address
    OPERAND_REGISTER,  // `index` is in the function's registers
    OPERAND_SPECIAL,   // `index` is a ptx_special
    OPERAND_VARIABLE,  // `index` is in the program's variables
    OPERAND_SHARED,    // a variable in shared memory
    OPERAND_FRAME,     // `index` is an offset in the frame, which holds local memory and outgoing parameters
    OPERAND_PARAMETER, // `index` is in the function's parameters
    OPERAND_FUNCTION,  // `index` is in the program's functions
    OPERAND_LABEL,     // `index` is in the function's instructions
    OPERAND_TARGETS,   // the same, for the .branchtargets of an indexed branch
};

// The first four have .y and .z after them.
enum ptx_special { SPECIAL_TID = 0, SPECIAL_CTAID = 3, SPECIAL_NTID = 6, SPECIAL_NCTAID = 9, SPECIAL_LANEID = 12 };

struct ptx_operand {
    uint8_t kind;
    uint8_t position; // the members of a vector or list share one
    bool is_address : 1, is_listed : 1, is_negated : 1, is_written : 1, is_sink : 1;
    bool is_unread : 1; // a register that is written here, and that no instruction reads
    uint32_t index;
    uint64_t number;
};

struct ptx_instruction {
    struct ptx_opcode *opcode; // NULL for a .branchtargets list
    struct ptx_operand guard;  // OPERAND_OTHER if it has none
    uint32_t first_operand, operand_count;
    uint32_t unused_bytes; // a bit for each that a widened load does not need
    struct source_line line;
};

struct ptx_parameter {
    uint32_t offset, size, alignment; // in a kernel's packed arguments
    bool is_result, in_register;
    uint32_t register_index;
};

struct ptx_function {
    char *name;
    bool is_kernel, is_defined;
    ARRAY(struct ptx_parameter) parameters; // results first
    ARRAY(uint8_t) register_bits;
    ARRAY(struct ptx_instruction) instructions;
    ARRAY(struct ptx_operand) operands;
    uint32_t frame_size;
    struct declared_shape shape;
};

struct ptx_variable {
    char *name;
    uint64_t size; // 0 if not stated
    char *text;    // of a string literal, or NULL
};

struct ptx_program {
    ARRAY(struct ptx_function *) functions;
    ARRAY(struct ptx_variable) variables;
    ARRAY(struct ptx_opcode *) opcodes;
    source_files files;
};

// Returns false if the text is damaged. The program must be freed either way.
bool ptx_parse(const char *text, size_t size, struct ptx_program *program);
void ptx_program_free(struct ptx_program *program);

static inline const struct ptx_operand *ptx_operands(const struct ptx_function *function,
                                                     const struct ptx_instruction *instruction) {
    return instruction->operand_count ? &function->operands.items[instruction->first_operand] : NULL;
}
