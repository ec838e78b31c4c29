#include "kernel/sass/lower/fate.h"

#include <string.h>

#include "base/hash.h"
#include "kernel/sass/lower/opcodes.h"

enum { FARTHEST_USE = 256, FARTHEST_SEARCH = 1024, FARTHEST_CHOICE = 64, DERIVED_MAX = 16 };

#define DOUBLE_ARITHMETIC ".DADD.DMUL.DFMA."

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
    if (is_among(instruction, DOUBLE_ARITHMETIC))
        return 2;
    if (!is_among(instruction,
                  ".FADD.FMUL.FFMA.FMNMX.FSETP.FSEL.MUFU.HADD2.HMUL2.HFMA2.IADD.IADD3.VIADD.IMAD.ISETP.LEA."
                  "LOP3.SHF.PRMT.SEL.MOV.S2R.S2UR.UMOV.UPRMT.UIADD3.UISETP.USEL.NOP."
                  ".IABS.IMNMX.VIMNMX.VIADDMNMX.POPC.FLO.BREV.SGXT.BMSK.I2F.I2FP.F2I.F2F."))
        return 0;
    if (is_among(instruction, ".SHF.LEA.")) // they name both halves
        return 1;
    return strstr(instruction->modifiers, "64.") || instruction_has(instruction, "WIDE") ||
                   instruction_has(instruction, "HI")
               ? 2
               : 1;
}

static bool spans(unsigned first, unsigned width, unsigned reg) {
    return reg - first < width;
}

// Only the addend of a wide product is a pair.
static bool is_factor(const struct instruction *instruction, const struct operand *operand) {
    unsigned earlier = 0;
    for (const struct operand *other = instruction->operands; other < operand; other++)
        earlier += other->form != FORM_PREDICATE;
    return is_among(instruction, ".IMAD.") && !strstr(instruction->modifiers, "64.") && earlier <= 2;
}

// A 16-bit move into a register keeps its upper half, whatever is there.
static bool fills_lower_half(const struct instruction *instruction, unsigned reg) {
    const struct operand *operands = instruction->operands;
    return is_among(instruction, ".PRMT.") && operands[2].form == FORM_INTEGER && operands[2].integer == 0x7610 &&
           operands[0].reg == reg && operands[1].reg != reg;
}

static bool reads(const struct instruction *instruction, unsigned width, unsigned reg) {
    if (fills_lower_half(instruction, reg))
        return false;
    for (const struct operand *operand = instruction->operands; operand->form != FORM_NONE; operand++) {
        bool indexes = operand->form == FORM_ADDRESS || operand->form == FORM_BANK;
        bool is_source = operand > instruction->operands && operand->form == FORM_REGISTER;
        if (indexes ? spans(operand->reg, 2, reg) || spans(operand->uniform, 2, reg)
                    : is_source && spans(operand->reg, is_factor(instruction, operand) ? 1 : width, reg))
            return true;
    }
    return false;
}

// Of an instruction whose operands' widths are not known. Only matrix and texture instructions span more registers.
static bool may_mention(const struct instruction *instruction, unsigned reg) {
    enum { WIDEST = 8 };
    if (instruction->malformed || strstr(instruction->opcode, "MMA") || instruction->opcode[0] == 'T' ||
        is_among(instruction, ".CALL.RET.BRX.BRXU.JMP.JMX.JMXU.BPT.SUST.SULD.STTM.LDTM."))
        return true;
    const struct operand *first = instruction->operands;
    return reads(instruction, WIDEST, reg) || (first->form == FORM_REGISTER && spans(first->reg, WIDEST, reg));
}

static unsigned result_width(const struct instruction *instruction) {
    bool is_wide = is_among(instruction, ".LD.LDG.LDC.LDCU.LDL.LDS.ULDC" DOUBLE_ARITHMETIC) ||
                   instruction_has(instruction, "WIDE") || instruction_has(instruction, "64");
    return !width_of(instruction) || instruction->operands->form != FORM_REGISTER ? 0
           : is_wide                                                              ? width_of(instruction)
                                                                                  : 1;
}

static bool overwrites(const struct instruction *instruction, unsigned reg) {
    return spans(instruction->operands->reg, result_width(instruction), reg);
}

struct search {
    const struct listing *listing;
    unsigned reg;
    struct key_map seen;
    ARRAY(size_t) starts;
};

// Follows one path to its end or to where another has been, and notes the branches off it.
static bool is_read_on_path(struct search *search, size_t at) {
    for (; !key_map_find(&search->seen, hash_word(1, at)); at++) {
        if (at >= search->listing->instructions.count || search->seen.count > FARTHEST_SEARCH)
            return true;
        *key_map_place(&search->seen, hash_word(1, at)) = search;
        const struct instruction *next = &search->listing->instructions.items[at];
        bool always = operand_is_true(&next->guard), branches = is_among(next, ".BRA.");
        if (width_of(next) ? reads(next, width_of(next), search->reg) : may_mention(next, search->reg))
            return true;
        if (branches)
            ARRAY_PUSH(search->starts, listing_target(search->listing, next));
        bool leaves = (branches && next->count == 1 && instruction_has_only(next, ".")) ||
                      (is_among(next, ".EXIT.") && !next->count);
        if (always && (leaves || overwrites(next, search->reg)))
            break;
    }
    return false;
}

static bool is_read_on_any_path(const struct listing *listing, const struct instruction *start, unsigned reg) {
    struct search search = {listing, .reg = reg};
    bool is_read = false;
    ARRAY_PUSH(search.starts, (size_t)(start - listing->instructions.items));
    while (search.starts.count && !is_read)
        is_read = is_read_on_path(&search, search.starts.items[--search.starts.count]);
    ARRAY_FREE(search.starts);
    key_map_free(&search.seen);
    return is_read;
}

enum fate fate_of(const struct lowering *lowering, unsigned reg) {
    const struct instruction *own = lowering->instruction, *next = own + 1;
    const struct instruction *end = lowering->listing->instructions.items + lowering->listing->instructions.count;
    if (ignored)
        return FATE_USED;
    for (; next < end && next - own <= FARTHEST_USE; next++) {
        bool always = operand_is_true(&next->guard);
        if (is_among(next, ".EXIT.") && always && !next->count)
            return FATE_UNUSED;
        unsigned width = is_among(next, ".EXIT.") ? 1 : width_of(next);
        if (!width)
            break;
        if (reads(next, width, reg))
            return instruction_chooses(next) ? FATE_CHOSEN : FATE_USED;
        if (overwrites(next, reg) && always)
            return FATE_UNUSED;
        if (overwrites(next, reg))
            return operand_is_true(&own->guard) ? FATE_CHOSEN : FATE_USED;
    }
    return is_read_on_any_path(lowering->listing, next, reg) ? FATE_USED : FATE_UNUSED;
}

// Compilers note most such loads. The rest, and all in traces that lack the notes, show in the code.
uint32_t fate_used_bytes(const struct lowering *lowering, unsigned first, uint32_t size) {
    enum { VECTOR_SIZE = 16, WORD_BYTES = 0xf };
    uint32_t noted = lowering->used_bytes[lowering->instruction - lowering->listing->instructions.items];
    uint32_t used = noted && !ignored ? noted : UINT32_MAX;
    for (unsigned word = 0; size == VECTOR_SIZE && word < size / 4; word++)
        if (fate_of(lowering, first + word) == FATE_UNUSED)
            used &= ~((uint32_t)WORD_BYTES << 4 * word);
    return used;
}

// The registers that hold a loaded value, or what has been computed from it.
struct derived {
    unsigned regs[DERIVED_MAX], count;
    bool was_chosen;
};

static unsigned derived_sources(const struct derived *derived, const struct instruction *instruction) {
    unsigned count = 0;
    for (unsigned i = 0; i < derived->count; i++)
        count += reads(instruction, width_of(instruction), derived->regs[i]);
    return count;
}

// Returns false if the instruction surely needs the value.
static bool follow_through(struct derived *derived, const struct instruction *next) {
    unsigned sources = derived_sources(derived, next), before = derived->count;
    if (sources && (!result_width(next) || next->operands[1].form == FORM_ADDRESS || is_among(next, ".LDC.LDCU.ULDC.")))
        return false;
    for (unsigned i = derived->count; i-- > 0;)
        if (overwrites(next, derived->regs[i]))
            derived->regs[i] = derived->regs[--derived->count];
    bool always = operand_is_true(&next->guard), replaces = derived->count < before;
    bool on_both_sides = always ? !instruction_chooses(next) || sources > 1 : replaces;
    if (!sources || !on_both_sides) {
        derived->was_chosen |= sources || (replaces && !always);
        return true;
    }
    if (derived->count + result_width(next) > DERIVED_MAX)
        return false;
    for (unsigned word = 0; word < result_width(next); word++)
        derived->regs[derived->count++] = next->operands->reg + word;
    return true;
}

bool fate_is_one_side(const struct lowering *lowering, unsigned first, unsigned words) {
    const struct instruction *own = lowering->instruction, *next = own + 1;
    const struct instruction *end = lowering->listing->instructions.items + lowering->listing->instructions.count;
    struct derived derived = {0};
    if (ignored || words > DERIVED_MAX || !operand_is_true(&own->guard))
        return false;
    for (; derived.count < words; derived.count++)
        derived.regs[derived.count] = first + derived.count;
    for (; next < end && derived.count && next - own <= FARTHEST_CHOICE && width_of(next); next++)
        if (!follow_through(&derived, next))
            return false;
    for (unsigned i = 0; i < derived.count && derived.was_chosen; i++)
        if (is_read_on_any_path(lowering->listing, next, derived.regs[i]))
            return false;
    return derived.was_chosen;
}
