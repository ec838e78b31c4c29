#include "live/codelets/prologue.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

enum {
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_CONDITIONAL = 0x70,
    OPCODE_ESCAPE = 0x0f,
    OPCODE_NEAR_CONDITIONAL = 0x80,
    CONDITION_MASK = 0x0f,
    MODRM_CALL_TO_JUMP = 0x30, // turns FF /2 into FF /4
};

struct move {
    struct patch *patch;
    csh decoder;
    cs_insn *instruction;
    const uint8_t *bytes;
    size_t size, available;
};

const char *prologue_obstacle(void) {
#ifdef __x86_64__
    return NULL;
#else
    return "--codelet works only on x86-64; StarPU's codelets are followed without it";
#endif
}

bool prologue_can_decode(unsigned machine) {
    return machine == EM_X86_64;
}

static bool decode_at(const struct move *move, size_t offset) {
    const uint8_t *next = move->bytes + offset;
    size_t left = move->available - offset;
    uint64_t address = move->patch->address + offset;
    return cs_disasm_iter(move->decoder, &next, &left, &address, move->instruction);
}

static bool is_in_group(const struct move *move, unsigned group) {
    return cs_insn_group(move->decoder, move->instruction, group);
}

static bool is_direct_branch(const struct move *move) {
    return is_in_group(move, CS_GRP_BRANCH_RELATIVE) || move->instruction->id == X86_INS_XBEGIN;
}

static const cs_x86_op *first_operand(const struct move *move) {
    return &move->instruction->detail->x86.operands[0];
}

static const x86_op_mem *memory_based_on(const struct move *move, x86_reg base) {
    const cs_x86 *detail = &move->instruction->detail->x86;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM && detail->operands[i].mem.base == base)
            return &detail->operands[i].mem;
    return NULL;
}

static void put(struct patch *patch, const void *bytes, size_t size) {
    memcpy(patch->code + patch->code_size, bytes, size);
    patch->code_size += size;
}

// Points the field at `offset`, in the instruction that was put last, at `target`.
static void aim(struct patch *patch, size_t offset, uint64_t target) {
    uint32_t distance = (uint32_t)(target - (patch->address + patch->code_size));
    memcpy(patch->code + offset, &distance, sizeof distance);
    patch->fixups[patch->fixup_count++] = (uint8_t)offset;
}

static void put_relative(struct patch *patch, const uint8_t *opcode, size_t size, uint64_t target) {
    put(patch, opcode, size);
    patch->code_size += sizeof(uint32_t);
    aim(patch, patch->code_size - sizeof(uint32_t), target);
}

static void put_jump(struct patch *patch, uint64_t target) {
    put_relative(patch, (uint8_t[]){OPCODE_JUMP}, 1, target);
}

// A moved call must return into the function itself, where an unwinder knows the frame.
static void put_push(struct patch *patch, uint64_t return_address) {
    static const uint8_t push_rax_then_lea_rax[] = {0x50, 0x48, 0x8d, 0x05};
    static const uint8_t exchange_rax_with_top[] = {0x48, 0x87, 0x04, 0x24};
    put_relative(patch, push_rax_then_lea_rax, sizeof push_rax_then_lea_rax, return_address);
    put(patch, exchange_rax_with_top, sizeof exchange_rax_with_top);
}

static bool put_copy(const struct move *move) {
    const cs_insn *instruction = move->instruction;
    const x86_op_mem *relative = memory_based_on(move, X86_REG_RIP);
    size_t start = move->patch->code_size, field = instruction->detail->x86.encoding.disp_offset;
    put(move->patch, instruction->bytes, instruction->size);
    if (!relative)
        return true;
    int32_t distance = (int32_t)relative->disp;
    if (field + sizeof distance > instruction->size || memcmp(instruction->bytes + field, &distance, 4) != 0)
        return false;
    aim(move->patch, start + field, instruction->address + instruction->size + (uint64_t)relative->disp);
    return true;
}

static bool put_direct_branch(const struct move *move) {
    const uint8_t *opcode = move->instruction->detail->x86.opcode;
    uint64_t target = (uint64_t)first_operand(move)->imm;
    if (move->instruction->id == X86_INS_JMP || move->instruction->id == X86_INS_CALL) {
        put_jump(move->patch, target);
        return true;
    }
    bool near = opcode[0] == OPCODE_ESCAPE;
    if (!near && (opcode[0] & ~CONDITION_MASK) != OPCODE_SHORT_CONDITIONAL)
        return false;
    uint8_t widened[] = {OPCODE_ESCAPE, OPCODE_NEAR_CONDITIONAL | (opcode[near] & CONDITION_MASK)};
    put_relative(move->patch, widened, sizeof widened, target);
    return true;
}

static bool put_instruction(const struct move *move) {
    struct patch *patch = move->patch;
    uint64_t end = move->instruction->address + move->instruction->size;
    bool calls = move->instruction->id == X86_INS_CALL;
    if (calls && (end < patch->address + PATCH_JUMP_SIZE || memory_based_on(move, X86_REG_RSP)))
        return false;
    if (calls)
        put_push(patch, end);
    if (is_direct_branch(move))
        return put_direct_branch(move);
    size_t start = patch->code_size;
    if (!put_copy(move))
        return false;
    if (calls)
        patch->code[start + move->instruction->detail->x86.encoding.modrm_offset] ^= MODRM_CALL_TO_JUMP;
    return true;
}

static bool is_padding(const struct move *move) {
    return move->instruction->id == X86_INS_NOP || move->instruction->id == X86_INS_INT3;
}

// A branch to the very start is harmless: it passes through the hook as a tail call does.
static bool branches_into_jump(const struct move *move) {
    for (size_t offset = 0; offset < move->size;) {
        if (!decode_at(move, offset)) {
            offset++;
            continue;
        }
        offset += move->instruction->size;
        uint64_t target = (uint64_t)first_operand(move)->imm - move->patch->address;
        if (is_direct_branch(move) && target > 0 && target < PATCH_JUMP_SIZE)
            return true;
    }
    return false;
}

static const char *move_or_refuse(const struct move *move) {
    size_t offset = 0;
    for (; offset < PATCH_JUMP_SIZE; offset += move->instruction->size) {
        bool decoded = decode_at(move, offset);
        if (offset >= move->size && !(decoded && is_padding(move)))
            return "it is shorter than a jump";
        if (!decoded || (offset < move->size && !put_instruction(move)))
            return "its first instructions cannot be moved";
    }
    put_jump(move->patch, move->patch->address + offset);
    memcpy(move->patch->original, move->bytes, PATCH_JUMP_SIZE);
    return branches_into_jump(move) ? "it branches into its first five bytes" : NULL;
}

void prologue_move(struct patch *patch, const uint8_t *bytes, size_t size, size_t available) {
    struct move move = {.patch = patch, .bytes = bytes, .size = size, .available = available};
    const char *refusal = "the disassembler did not start";
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &move.decoder) == CS_ERR_OK) {
        cs_option(move.decoder, CS_OPT_DETAIL, CS_OPT_ON);
        move.instruction = cs_malloc(move.decoder);
        if (move.instruction) {
            refusal = move_or_refuse(&move);
            cs_free(move.instruction, 1);
        }
        cs_close(&move.decoder);
    }
    snprintf(patch->refusal, sizeof patch->refusal, "%s", refusal ? refusal : "");
}
