#include "kernel/sass/lower/opcodes.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

// How many registers it writes, from its first that is no predicate. Predicates before that are written too.
enum writes {
    NOTHING,
    PREDICATES, // the first two operands, at most
    ONE,
    TWO,
    FOUR,
    BY_SIZE,
    CONVERTED,    // two if the result's type has 64 bits
    WIDENED,      // two if it is WIDE
    ACCUMULATORS, // of a matrix product
    MATRICES,
    TEXELS, // from each of its first two registers, by the mask of channels at its end
    ALL_PREDICATES,
};

enum {
    UNIFORM = 1, // there is the same for uniform registers, with U before its name
    CARRIES = 2, // predicates right after its register are written
    STRICT = 4,  // if it is refused, what it touches is unknown
    DOUBLE = 8,  // its operands have 64 bits
};

static const struct opcode {
    const char *names;
    enum writes writes;
    unsigned traits;
    lowerer *lower;
} opcodes[] = {
    {"IADD3 IADD VIADD", BY_SIZE, UNIFORM | CARRIES, lower_add},
    {"IMAD", WIDENED, UNIFORM | CARRIES, lower_multiply_add},
    {"LEA", ONE, UNIFORM | CARRIES, lower_shifted_add},
    {"SHF", ONE, UNIFORM, lower_shift},
    {"IMNMX VIMNMX VIMNMX3 VIADDMNMX", BY_SIZE, UNIFORM | CARRIES, lower_extreme},
    {"IABS", ONE, UNIFORM, lower_absolute},
    {"ISETP", PREDICATES, UNIFORM, lower_compare},
    {"SEL", BY_SIZE, UNIFORM, lower_select},
    {"FSETP", PREDICATES, UNIFORM, lower_compare_real},
    {"DSETP", PREDICATES, DOUBLE, lower_compare_real},
    {"FSEL", ONE, UNIFORM, lower_select_real},
    {"I2F I2FP", CONVERTED, UNIFORM, lower_to_float},
    {"F2I", CONVERTED, UNIFORM, lower_to_integer},
    {"MUFU", ONE, 0, lower_reciprocal},

    {"MOV", BY_SIZE, UNIFORM, lower_move},
    {"R2UR", ONE, 0, lower_move},
    {"HFMA2", ONE, 0, lower_half_constants},
    {"LOP3", ONE, UNIFORM, lower_logic},
    {"PLOP3", PREDICATES, UNIFORM, lower_predicate_logic},
    {"SGXT", ONE, UNIFORM, lower_sign_extension},
    {"BMSK", ONE, UNIFORM, lower_bit_mask},
    {"PRMT", ONE, UNIFORM, lower_permute},
    {"FLO", ONE, UNIFORM | CARRIES, lower_leading_one},
    {"POPC", ONE, UNIFORM, lower_count_ones},
    {"BREV", ONE, UNIFORM, lower_reverse},
    {"P2R UP2UR", ONE, 0, lower_pack_predicates},
    {"R2P UR2UP", ALL_PREDICATES, 0, lower_unpack_predicates},

    {"LDG LD", BY_SIZE, STRICT, lower_load},
    {"STG ST", NOTHING, STRICT, lower_store},
    {"ATOMG ATOM", BY_SIZE, STRICT, lower_atomic},
    {"REDG RED", NOTHING, STRICT, lower_reduction},
    {"LDGSTS", NOTHING, STRICT, lower_async_copy},
    {"LDC ULDC LDCU", BY_SIZE, STRICT, lower_bank_load},
    {"LDL", BY_SIZE, 0, lower_local_load},
    {"STL", NOTHING, STRICT, lower_local_store},
    {"TEX TLD TLD4 TXD TXQ TMML", TEXELS, STRICT, lower_texture},
    {"SULD SUATOM", FOUR, STRICT, lower_texture},
    {"SUST SURED", NOTHING, STRICT, lower_texture},
    {"UTMALDG UTMASTG UTMAREDG", NOTHING, STRICT, lower_tensor_copy},
    {"UBLKCP UBLKRED", NOTHING, STRICT, lower_bulk_copy},
    {"MEMBAR", NOTHING, STRICT, lower_fence},
    {"CCTL", NOTHING, STRICT, lower_invalidation},

    {"S2R S2UR", ONE, 0, lower_special},
    {"CS2R CS2UR", TWO, 0, lower_special_pair},
    {"SHFL", ONE, 0, lower_shuffle},
    {"VOTE VOTEU", ONE, CARRIES, lower_vote},
    {"BAR UCGABAR_WAIT", NOTHING, STRICT, lower_barrier},
    {"ACQBULK", NOTHING, STRICT, lower_dependency_wait},

    // What these compute is unknown to us.
    {"FADD FMUL FFMA FMNMX FSET F2FP F2IP I2I I2IP", ONE, UNIFORM, NULL},
    {"FMNMX3 FSWZADD FADD32I FMUL32I FFMA32I HADD2 HMUL2 HSET2 HMNMX2 VHMNMX HADD2_32I HMUL2_32I HFMA2_32I", ONE, 0,
     NULL},
    {"IDP VABSDIFF VABSDIFF4 MOVM REDUX CREDUX MATCH B2R BMOV QSPC ELECT", ONE, CARRIES, NULL},
    {"DADD DMUL DFMA DMNMX", TWO, DOUBLE, NULL},
    {"FADD2 FMUL2 FFMA2 LEPC ULEPC", TWO, 0, NULL},
    {"F2F FRND", CONVERTED, UNIFORM, NULL},
    {"HSETP2 FCHK", PREDICATES, 0, NULL},
    {"LDS ATOMS SYNCS", BY_SIZE, 0, NULL},
    {"LDSM", MATRICES, 0, NULL},
    {"HMMA IMMA DMMA BMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA", ACCUMULATORS, 0, NULL},
    {"USETMAXREG", PREDICATES, 0, NULL},
    {"NOP BSSY BSYNC BREAK WARPSYNC YIELD NANOSLEEP DEPBAR LDGDEPBAR ERRBAR CGAERRBAR FENCE ENDCOLLECTIVE PREEXIT "
     "STS STSM STAS REDAS ARRIVES WARPGROUP WARPGROUPSET UCGABAR_ARV UTMACCTL UTMAPF UTMACMDFLUSH UBLKPF PMTRIG "
     "USETSHMSZ R2B",
     NOTHING, 0, NULL},
};

static void add_name(struct key_map *by_name, const char *prefix, const char *name, int length,
                     const struct opcode *opcode) {
    char whole[OPCODE_SIZE];
    snprintf(whole, sizeof whole, "%s%.*s", prefix, length, name);
    *key_map_place(by_name, hash_string(0, whole)) = (void *)opcode;
}

static const struct opcode *opcode_named(const char *wanted) {
    static struct key_map by_name;
    bool is_first = !by_name.count;
    for (const struct opcode *opcode = opcodes; is_first && opcode < opcodes + COUNT_OF(opcodes); opcode++) {
        for (const char *name = opcode->names; *name;) {
            int length = (int)strcspn(name, " ");
            add_name(&by_name, "", name, length, opcode);
            if (opcode->traits & UNIFORM)
                add_name(&by_name, "U", name, length, opcode);
            name += length + (name[length] == ' ');
        }
    }
    return key_map_find(&by_name, hash_string(0, wanted));
}

uint32_t instruction_data_size(const struct instruction *instruction) {
    static const struct {
        const char *modifier;
        uint32_t size;
    } sizes[] = {{"U8", 1},     {"S8", 1},     {"U16", 2},     {"S16", 2},   {"64", 8},     {"U64", 8},
                 {"S64", 8},    {"F64", 8},    {"F32x2", 8},   {"F16x4", 8}, {"BF16x4", 8}, {"128", 16},
                 {"F32x4", 16}, {"F16x8", 16}, {"BF16x8", 16}, {"256", 32}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (instruction_has(instruction, sizes[i].modifier))
            return sizes[i].size;
    return sizeof(uint32_t);
}

// F2F names the result's type first. The others name an integer's and a float's, each unless it has 32 bits.
static bool converts_to_64_bits(const struct instruction *instruction) {
    if (strstr(instruction->opcode, "F2I"))
        return instruction_has(instruction, "U64") || instruction_has(instruction, "S64");
    const char *type = strstr(instruction->modifiers, ".F64.");
    return type && (!strstr(instruction->opcode, "F2F") || type == instruction->modifiers ||
                    starts_with(instruction->modifiers, ".FTZ.F64."));
}

// A warpgroup's product of shape 64xNxK has at most N / 2 registers in each thread.
static unsigned accumulator_count(const struct instruction *instruction) {
    const char *shape = strstr(instruction->modifiers, ".64x");
    if (shape)
        return (unsigned)(strtoul(shape + strlen(".64x"), NULL, 10) % 512 / 2);
    if (*instruction->opcode == 'D')
        return starts_with(instruction->modifiers, ".8") ? 4 : 8;
    return instruction_has(instruction, "F16") && !instruction_has(instruction, "F32") ? 2 : 4;
}

static unsigned registers_written(const struct instruction *instruction, enum writes writes) {
    const struct operand *last = &instruction->operands[instruction->count ? instruction->count - 1 : 0];
    switch (writes) {
    case TWO:
        return instruction_has(instruction, "32") ? 1 : 2;
    case BY_SIZE:
        return strcmp(instruction->opcode, "SYNCS") == 0 ? 2
               : instruction_has(instruction, "256")     ? 4
                                                         : (instruction_data_size(instruction) + 3) / 4;
    case CONVERTED:
        return 1 + converts_to_64_bits(instruction);
    case WIDENED:
        return 1 + instruction_has(instruction, "WIDE");
    case ACCUMULATORS:
        return accumulator_count(instruction);
    case MATRICES:
        return (instruction_has(instruction, "4") ? 4U : 1U + instruction_has(instruction, "2"))
               << (strstr(instruction->modifiers, "1616.") != NULL);
    case TEXELS:
        return last->form == FORM_INTEGER && __builtin_popcountll((uint64_t)last->integer) == 1 ? 1 : 2;
    case FOUR:
        return 4;
    default:
        return writes == ONE;
    }
}

static void spoil(struct lowering *lowering, unsigned reg, slot unknown) {
    ARRAY_EACH (result, lowering->results)
        if (result->reg == reg)
            return;
    if (reg != TRUE_PREDICATE)
        ARRAY_PUSH(lowering->results, (struct result){(uint16_t)reg, .value = unknown});
}

static void spoil_from(struct lowering *lowering, const struct operand *first, unsigned count, slot unknown) {
    for (unsigned i = 0; first->form == FORM_REGISTER && i < count; i++)
        if (first->reg % FIRST_UNIFORM + i < ZERO_REGISTER)
            spoil(lowering, first->reg + i, unknown);
}

// All that it may write, and has not been given a value, becomes unknown.
static void spoil_the_rest(struct lowering *lowering, const struct opcode *opcode) {
    const struct operand *first = lowering->instruction->operands, *operand = first;
    slot unknown = emit_unary(lowering, MICRO_UNKNOWN, 0, NO_SLOT);
    unsigned predicates = *lowering->instruction->opcode == 'U' ? FIRST_UNIFORM_PREDICATE : FIRST_PREDICATE;
    for (unsigned i = 0; opcode->writes == ALL_PREDICATES && i < 7; i++)
        spoil(lowering, predicates + i, unknown);
    for (; operand->form == FORM_PREDICATE && operand < first + 2; operand++)
        spoil(lowering, operand->reg, unknown);
    unsigned count = registers_written(lowering->instruction, opcode->writes);
    spoil_from(lowering, operand, count, unknown);
    if (opcode->writes == TEXELS)
        spoil_from(lowering, operand + 1, count, unknown);
    // The last predicate of a vote is what it votes on.
    const struct operand *end = operand + (opcode->lower == lower_vote ? 2 : 3);
    if (opcode->traits & CARRIES && operand->form == FORM_REGISTER)
        while (++operand < end && operand->form == FORM_PREDICATE)
            spoil(lowering, operand->reg, unknown);
}

// Returns false, with nothing appended, if it is refused.
static bool compute(struct lowering *lowering, lowerer *lower) {
    struct program *program = lowering->program;
    size_t micros = program->micros.count, sites = program->sites.count;
    slot temporary = lowering->next_temporary;
    lower(lowering);
    if (!lowering->refused && lowering->next->form == FORM_NONE)
        return true;
    program->micros.count = micros;
    program->sites.count = sites;
    lowering->results.count = 0;
    lowering->next_temporary = temporary;
    return false;
}

bool lower_instruction(struct lowering *lowering, const struct instruction *instruction, bool is_relocated) {
    const struct opcode *opcode = instruction->malformed ? NULL : opcode_named(instruction->opcode);
    struct program *program = lowering->program;
    size_t start = program->micros.count, skip = 0;
    if (!opcode || (is_relocated && opcode->traits & STRICT))
        return false;
    lowering->instruction = instruction;
    lowering->next = instruction->operands;
    lowering->next_temporary = FIRST_TEMPORARY;
    lowering->refused = false;
    lowering->guard = lower_constant(lowering, 1);
    if (!operand_is_true(&instruction->guard)) {
        lowering->guard = emit_unary(lowering, MICRO_MOVE, 0, read_predicate(lowering, &instruction->guard));
        emit_unary(lowering, MICRO_SKIP_UNLESS, 0, lowering->guard);
        skip = program->micros.count;
    }
    lower_constant_reads(lowering, opcode->lower == lower_bank_load ? instruction_data_size(instruction)
                                   : opcode->traits & DOUBLE        ? sizeof(double)
                                                                    : 0);
    if (opcode->lower && !is_relocated && !compute(lowering, opcode->lower) && opcode->traits & STRICT) {
        program->micros.count = start;
        return false;
    }
    if (opcode->writes != NOTHING)
        spoil_the_rest(lowering, opcode);
    commit_results(lowering);
    if (skip)
        program->micros.items[skip - 1].detail = (uint32_t)(program->micros.count - skip);
    return true;
}
