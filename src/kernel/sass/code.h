// One kernel's machine code, with all else of its cubin that gives it meaning.
// Packed, it is part of the trace format: one zstd frame of the header, then each array in the order of its count.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "kernel/grid.h"

enum { INSTRUCTION_SIZE = 16, MACHINE_CODE_SIZE_MAX = 16 << 20 };

enum code_symbol_kind {
    SYMBOL_VARIABLE,    // constant bank 4 has its address, plus `amount`, at `place`
    SYMBOL_FUNCTION,    // likewise
    SYMBOL_CONSTANT,    // it fills `amount` bytes of constant bank 3 from `place`
    SYMBOL_RELOCATION,  // the loader fills in part of the instruction at `place`
    SYMBOL_JUMP_TARGET, // the indirect branch at `place` may go to `amount`; it has no name
    // Only a kernel whose launches count clusters has these, with no name: `amount` is the size along axis `place`.
    SYMBOL_BLOCK_SIZE,
    SYMBOL_CLUSTER_SIZE,
    SYMBOL_USED_BYTES, // the load at `place` is widened, and `amount` has a bit for each byte that counts; no name
};

struct code_symbol {
    uint32_t kind, place, amount;
    uint32_t name; // an offset in `names`
};

struct code_target {
    uint32_t architecture; // such as 90
    uint32_t specific;     // 1 if it may have instructions of that architecture alone, as sm_90a does
};

struct machine_code {
    struct code_target target;
    uint32_t arguments_at; // in constant bank 0
    ARRAY(unsigned char) text;
    ARRAY(unsigned char) literals; // constant bank 2
    ARRAY(struct code_symbol) symbols;
    ARRAY(char) names; // each ends with a zero
};

// Whether we know that architecture's instructions.
bool code_target_is_known(struct code_target target);

// The caller frees the result.
void *machine_code_pack(const struct machine_code *code, size_t *size);
// Returns false, and leaves `code` zeroed, if the bytes are damaged.
bool machine_code_unpack(const void *packed, size_t size, struct machine_code *code);
void machine_code_free(struct machine_code *code);
struct declared_shape machine_code_shape(const struct machine_code *code);

static inline const char *code_symbol_name(const struct machine_code *code, const struct code_symbol *symbol) {
    return symbol->name < code->names.count ? code->names.items + symbol->name : "";
}
