#include "kernel/sass/lower/fate.h"

#include <string.h>

#include "kernel/sass/lower/opcodes.h"

enum { FARTHEST_USE = 256 };

static bool ignored;

void fate_ignore(void) {
    ignored = true;
}

static bool is_among(const struct instruction *instruction, const char *opcodes) {
    size_t length = strlen(instruction->opcode);
    for (const char *found = opcodes; length && (found = strstr(found + 1, instruction->opcode));)
        if (found[-1] == '.' && found[length] == '.')
            return true;
    return false;
}

bool instruction_chooses(const struct instruction *instruction) {
    return is_among(instruction, ".SEL.FSEL.USEL.");
}

// How many registers each of its operands may span, or 0 if the search cannot pass it.
static unsigned width_of(const struct instruction *instruction) {
    if (instruction->malformed)
        return 0;
    if (is_among(instruction, ".LD.LDG.LDC.LDCU.LDL.LDS.ULDC.ST.STG.STL.STS."))
        return (instruction_data_size(instruction) + 3) / 4;
    if (!is_among(instruction,
                  ".FADD.FMUL.FFMA.FMNMX.FSETP.FSEL.MUFU.HADD2.HMUL2.HFMA2.IADD.IADD3.VIADD.IMAD.ISETP.LEA."
                  "LOP3.SHF.PRMT.SEL.MOV.S2R.S2UR.UMOV.UPRMT.UIADD3.UISETP.USEL.NOP."))
        return 0;
    return strstr(instruction->modifiers, "64.") || instruction_has(instruction, "WIDE") ||
                   instruction_has(instruction, "HI")
               ? 2
               : 1;
}

static bool spans(unsigned first, unsigned width, unsigned reg) {
    return reg - first < width;
}

static bool reads(const struct instruction *instruction, unsigned width, unsigned reg) {
    for (const struct operand *operand = instruction->operands; operand->form != FORM_NONE; operand++) {
        bool indexes = operand->form == FORM_ADDRESS || operand->form == FORM_BANK;
        if (indexes
                ? spans(operand->reg, 2, reg) || spans(operand->uniform, 2, reg)
                : operand > instruction->operands && operand->form == FORM_REGISTER && spans(operand->reg, width, reg))
            return true;
    }
    return false;
}

enum fate fate_of(const struct lowering *lowering, unsigned reg) {
    const struct instruction *own = lowering->instruction;
    if (ignored)
        return FATE_USED;
    for (const struct instruction *next = own + 1; next < lowering->listing_end && next - own <= FARTHEST_USE; next++) {
        bool always = operand_is_true(&next->guard);
        if (is_among(next, ".EXIT.") && always && !next->count)
            return FATE_UNUSED;
        unsigned width = is_among(next, ".EXIT.") ? 1 : width_of(next);
        if (!width)
            break;
        if (reads(next, width, reg))
            return instruction_chooses(next) ? FATE_CHOSEN : FATE_USED;
        bool overwrites = next->operands[0].form == FORM_REGISTER && next->operands[0].reg == reg;
        if (overwrites && always)
            return FATE_UNUSED;
        if (overwrites)
            return operand_is_true(&own->guard) ? FATE_CHOSEN : FATE_USED;
    }
    return FATE_USED;
}
