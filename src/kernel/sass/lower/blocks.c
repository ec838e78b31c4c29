#include "kernel/sass/lower/blocks.h"

#include "base/hash.h"
#include "kernel/sass/lower/opcodes.h"

enum { MICROS_MAX = 1 << 21, BLOCKS_MAX = 1 << 15, CALL_DEPTH_MAX = 8, RESULT_REGISTER = 4 };

// One chain of calls. The first is the kernel's own.
struct frame {
    uint32_t caller, return_to, depth;
};

struct place {
    uint32_t instruction, frame;
};

struct cutting {
    struct lowering lowering;
    struct program *program;
    bool *starts_block;
    const struct code_symbol **relocations; // by instruction
    ARRAY(struct frame) frames;
    ARRAY(struct place) places; // by block
    struct key_map by_place;
};

static bool is(const struct instruction *instruction, const char *opcode) {
    return strcmp(instruction->opcode, opcode) == 0;
}

static void survey(struct cutting *cutting) {
    size_t count = cutting->lowering.listing->instructions.count;
    cutting->starts_block = alloc_zeroed(count + 1);
    cutting->lowering.used_bytes = alloc_zeroed(count * sizeof *cutting->lowering.used_bytes);
    cutting->relocations = alloc_zeroed(count * sizeof(const struct code_symbol *));
    ARRAY_EACH (instruction, cutting->lowering.listing->instructions) {
        if (is(instruction, "BRA") || is(instruction, "CALL"))
            cutting->starts_block[listing_target(cutting->lowering.listing, instruction)] = true;
        cutting->lowering.has_dependency_wait |= is(instruction, "ACQBULK");
    }
    ARRAY_EACH (symbol, cutting->program->code.symbols) {
        if (symbol->kind == SYMBOL_JUMP_TARGET && symbol->amount / INSTRUCTION_SIZE < count)
            cutting->starts_block[symbol->amount / INSTRUCTION_SIZE] = true;
        if (symbol->kind == SYMBOL_USED_BYTES && symbol->place / INSTRUCTION_SIZE < count)
            cutting->lowering.used_bytes[symbol->place / INSTRUCTION_SIZE] = symbol->amount;
        cutting->lowering.has_variables |= symbol->kind == SYMBOL_VARIABLE;
        if (symbol->kind == SYMBOL_RELOCATION && symbol->place / INSTRUCTION_SIZE < count)
            cutting->relocations[symbol->place / INSTRUCTION_SIZE] = symbol;
    }
}

static uint32_t block_at(struct cutting *cutting, size_t instruction, uint32_t frame) {
    if (instruction >= cutting->lowering.listing->instructions.count)
        return BLOCK_UNKNOWN_INSTRUCTION;
    void **known = key_map_place(&cutting->by_place, hash_word(0, (uint64_t)frame << 32 | instruction));
    if (!*known) {
        *known = (char *)cutting + cutting->places.count;
        ARRAY_PUSH(cutting->places, (struct place){(uint32_t)instruction, frame});
    }
    return (uint32_t)((char *)*known - (char *)cutting);
}

static void add_edge(struct cutting *cutting, uint32_t block, uint32_t condition) {
    ARRAY_PUSH(cutting->program->edges, (struct edge){block, condition});
}

static void set_condition(struct cutting *cutting, slot value) {
    ARRAY_PUSH(cutting->program->micros, (struct micro){MICRO_MOVE, 0, SLOT_CONDITION, value, NO_SLOT, NO_SLOT});
}

// A predicate as the first operand is a second guard.
static void branch(struct cutting *cutting, struct place place, const struct operand *second_guard, uint32_t target) {
    struct lowering *lowering = &cutting->lowering;
    const struct operand *guard = &lowering->instruction->guard;
    add_edge(cutting, target, 1);
    if (operand_is_true(guard) && (!second_guard || operand_is_true(second_guard)))
        return;
    slot taken = read_predicate(lowering, guard);
    if (has(lowering, "ANY")) // it is for other lanes to say
        taken = emit_unary(lowering, MICRO_UNKNOWN, 0, taken);
    set_condition(cutting, second_guard
                               ? emit_test(lowering, TABLE_A & TABLE_B, taken, read_predicate(lowering, second_guard))
                               : taken);
    add_edge(cutting, block_at(cutting, place.instruction + 1, place.frame), 0);
}

static const char *external_callee(const struct cutting *cutting, struct place place, const struct operand *callee) {
    const struct machine_code *code = &cutting->program->code;
    const struct register_note *note = read_note(&cutting->lowering, callee);
    const struct code_symbol *symbol = note && note->role == ROLE_FUNCTION ? &code->symbols.items[note->number]
                                                                           : cutting->relocations[place.instruction];
    return symbol ? code_symbol_name(code, symbol) : "";
}

static bool has_return_address(const struct cutting *cutting, struct place place) {
    for (unsigned reg = 0; reg < FIRST_PREDICATE; reg++) {
        const struct register_note *note = &cutting->lowering.notes[reg];
        if (note->role == ROLE_CONSTANT && note->number == (place.instruction + 1) * INSTRUCTION_SIZE)
            return true;
    }
    return false;
}

// The compiler also leaves loops with a guarded call that never returns.
static uint32_t enter_callee(struct cutting *cutting, struct place place) {
    const struct instruction *call = cutting->lowering.instruction;
    size_t target = listing_target(cutting->lowering.listing, call);
    uint32_t depth = cutting->frames.items[place.frame].depth;
    if (!has_return_address(cutting, place))
        return operand_is_true(&call->guard) ? BLOCK_UNKNOWN_CALL : block_at(cutting, target, place.frame);
    if (depth == CALL_DEPTH_MAX)
        return BLOCK_UNKNOWN_CALL;
    ARRAY_PUSH(cutting->frames, (struct frame){place.frame, place.instruction + 1, depth + 1});
    return block_at(cutting, target, (uint32_t)cutting->frames.count - 1);
}

static bool touches_only_its_own(const char *callee) {
    static const char *const names[] = {"vprintf", "malloc", "free", "cudaGraphLaunch", "cudaGraphSetConditional"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(callee, names[i]) == 0)
            return true;
    return false;
}

// Compiled code reads no register that a call may have changed, but for its result.
static uint32_t call_target(struct cutting *cutting, struct place place) {
    struct lowering *lowering = &cutting->lowering;
    const struct operand *callee = next_operand(lowering);
    if (lowering->next->form != FORM_NONE || !instruction_has_only(lowering->instruction, ".ABS.REL.NOINC."))
        return BLOCK_UNKNOWN_CALL;
    if (has(lowering, "REL"))
        return callee->form == FORM_INTEGER && !cutting->relocations[place.instruction] ? enter_callee(cutting, place)
                                                                                        : BLOCK_UNKNOWN_CALL;
    const char *name = external_callee(cutting, place, callee);
    if (!touches_only_its_own(name))
        return strcmp(name, "__assertfail") == 0 ? BLOCK_TRAP : BLOCK_UNKNOWN_CALL;
    for (slot result = RESULT_REGISTER; result < RESULT_REGISTER + 2; result++)
        ARRAY_PUSH(cutting->program->micros, (struct micro){MICRO_UNKNOWN, 0, result, NO_SLOT, NO_SLOT, NO_SLOT});
    return block_at(cutting, place.instruction + 1, place.frame);
}

// Its register has the target's offset in the kernel, when its displacement leads back to the kernel's start.
static void jump_by_table(struct cutting *cutting, struct place place) {
    struct lowering *lowering = &cutting->lowering;
    const struct operand *operands = lowering->instruction->operands;
    size_t before = cutting->program->edges.count;
    bool good = lowering->instruction->count == 2 && operand_is_true(&lowering->instruction->guard) &&
                operands[0].form == FORM_REGISTER && operands[1].form == FORM_INTEGER &&
                operands[1].integer == -(int64_t)(place.instruction + 1) * INSTRUCTION_SIZE;
    ARRAY_EACH (symbol, cutting->program->code.symbols)
        if (good && symbol->kind == SYMBOL_JUMP_TARGET && symbol->place == place.instruction * INSTRUCTION_SIZE)
            add_edge(cutting, block_at(cutting, symbol->amount / INSTRUCTION_SIZE, place.frame), symbol->amount);
    if (cutting->program->edges.count == before)
        add_edge(cutting, BLOCK_UNKNOWN_INSTRUCTION, 0);
    else
        set_condition(cutting, read_register(lowering, operands[0].reg));
}

// BRA.DIV leads to a slower way of doing the same, for a warp that has diverged, and BRA.CONV past one.
static uint32_t jump_target(struct cutting *cutting, struct place place) {
    struct lowering *lowering = &cutting->lowering;
    const struct operand *end = lowering->instruction->operands + lowering->instruction->count;
    bool asks_convergence = has(lowering, "DIV") || has(lowering, "CONV");
    if (!instruction_has_only(lowering->instruction, ".U.ANY.DIV.CONV.") || end - lowering->next > 1 + asks_convergence)
        return BLOCK_UNKNOWN_INSTRUCTION;
    return block_at(cutting,
                    has(lowering, "DIV") ? place.instruction + 1
                                         : listing_target(cutting->lowering.listing, lowering->instruction),
                    place.frame);
}

// Returns whether the instruction is one that ends a block.
static bool lower_control(struct cutting *cutting, struct place place, const struct instruction *instruction) {
    struct lowering *lowering = &cutting->lowering;
    struct frame frame = cutting->frames.items[place.frame];
    lowering->instruction = instruction;
    lowering->next = instruction->operands;
    lowering->next_temporary = FIRST_TEMPORARY;
    const struct operand *second_guard = next_if_predicate(lowering);
    uint32_t target;
    if (is(instruction, "BRX") || is(instruction, "BRXU")) {
        jump_by_table(cutting, place);
        return true;
    }
    if (is(instruction, "BRA"))
        target = jump_target(cutting, place);
    else if (is(instruction, "CALL"))
        target = call_target(cutting, place);
    else if (is(instruction, "RET"))
        target = frame.depth ? block_at(cutting, frame.return_to, frame.caller) : BLOCK_UNKNOWN_CALL;
    else if (is(instruction, "EXIT"))
        target = lowering->next->form == FORM_NONE && instruction_has_only(instruction, ".KEEPREFCOUNT.")
                     ? BLOCK_EXIT
                     : BLOCK_UNKNOWN_INSTRUCTION;
    else if (is(instruction, "BPT"))
        target = has(lowering, "TRAP") ? BLOCK_TRAP : BLOCK_UNKNOWN_INSTRUCTION;
    else
        return false;
    branch(cutting, place, second_guard, target);
    return true;
}

// Nothing is claimed of a thread past an instruction that we do not know, which might do anything.
static void lower_from(struct cutting *cutting, struct place place) {
    memset(cutting->lowering.notes, 0, sizeof cutting->lowering.notes);
    for (;;) {
        const struct instruction *instruction = &cutting->lowering.listing->instructions.items[place.instruction];
        if (!instruction->malformed && lower_control(cutting, place, instruction))
            return;
        if (!lower_instruction(&cutting->lowering, instruction, cutting->relocations[place.instruction])) {
            add_edge(cutting, BLOCK_UNKNOWN_INSTRUCTION, 0);
            return;
        }
        if (cutting->starts_block[++place.instruction] ||
            place.instruction == cutting->lowering.listing->instructions.count) {
            add_edge(cutting, block_at(cutting, place.instruction, place.frame), 0);
            return;
        }
    }
}

static void lower_block(struct cutting *cutting, uint32_t index) {
    struct program *program = cutting->program;
    struct block block = {(uint32_t)program->micros.count, .first_edge = (uint32_t)program->edges.count};
    cutting->lowering.block = index;
    if (index >= BLOCK_ENTRY) {
        lower_from(cutting, cutting->places.items[index]);
    } else if (index >= BLOCK_UNKNOWN_INSTRUCTION) {
        cutting->lowering.next_temporary = FIRST_TEMPORARY;
        emit_unary(&cutting->lowering, MICRO_HIDDEN, index == BLOCK_UNKNOWN_CALL ? HIDDEN_CALL : HIDDEN_INSTRUCTION,
                   NO_SLOT);
        add_edge(cutting, BLOCK_EXIT, 0);
    }
    block.count = (uint32_t)program->micros.count - block.first;
    block.edge_count = (uint32_t)program->edges.count - block.first_edge;
    block.condition = block.edge_count > 1 ? SLOT_CONDITION : NO_SLOT;
    ARRAY_PUSH(program->blocks, block);
}

bool blocks_lower(struct program *program, const struct listing *listing) {
    struct cutting cutting = {{program, .listing = listing}, .program = program};
    lower_constant(&cutting.lowering, 0);
    survey(&cutting);
    ARRAY_PUSH(cutting.frames, (struct frame){0});
    while (cutting.places.count < BLOCK_ENTRY)
        ARRAY_PUSH(cutting.places, (struct place){0});
    block_at(&cutting, 0, 0);
    while (program->blocks.count < cutting.places.count && cutting.places.count < BLOCKS_MAX &&
           program->micros.count < MICROS_MAX)
        lower_block(&cutting, (uint32_t)program->blocks.count);
    bool whole = program->blocks.count == cutting.places.count;
    key_map_free(&cutting.lowering.constants);
    key_map_free(&cutting.by_place);
    ARRAY_FREE(cutting.lowering.results);
    ARRAY_FREE(cutting.frames);
    ARRAY_FREE(cutting.places);
    free(cutting.lowering.used_bytes);
    free(cutting.starts_block);
    free((void *)cutting.relocations);
    return whole;
}
