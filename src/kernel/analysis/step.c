// One instruction: its operands, and which code gives it its meaning.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/loops.h"
#include "kernel/analysis/walk.h"

enum { WARP_SIZE = 32 };

const struct ptx_operand *step_operand(const struct step *step, unsigned position, unsigned member) {
    for (unsigned i = 0; i + member < step->operand_count; i++)
        if (step->operands[i].position == position)
            return step->operands[i + member].position == position ? &step->operands[i + member] : NULL;
    return NULL;
}

static expr *register_of(const struct step *step, uint32_t index) {
    uint32_t variable = step->frame->flow->variable_of[index];
    return variable ? &step->state->registers.items[variable - 1] : &step->frame->fixed_registers[index];
}

static expr lane_id(struct expr_table *exprs) {
    expr linear = expr_constant(exprs, 32, 0);
    for (unsigned axis = 3; axis--;) {
        expr rows = algebra_binary(exprs, OP_MULTIPLY, false, linear, expr_leaf(exprs, OP_DIMENSION, 32, axis));
        linear = algebra_binary(exprs, OP_ADD, false, rows, expr_leaf(exprs, OP_THREAD, 32, COORDINATE_THREAD + axis));
    }
    return algebra_with(exprs, OP_AND, linear, WARP_SIZE - 1);
}

static expr special_register(struct expr_table *exprs, uint32_t special) {
    if (special == SPECIAL_LANEID)
        return lane_id(exprs);
    return special < SPECIAL_NTID ? expr_leaf(exprs, OP_THREAD, 32, special)
                                  : expr_leaf(exprs, OP_DIMENSION, 32, special - SPECIAL_NTID);
}

static expr operand_value(const struct step *step, const struct ptx_operand *operand) {
    struct expr_table *exprs = step->exprs;
    switch (operand->kind) {
    case OPERAND_NUMBER:
        return expr_constant(exprs, 64, 0);
    case OPERAND_REGISTER:
        return loop_exit_value(exprs, *register_of(step, operand->index));
    case OPERAND_SPECIAL:
        return special_register(exprs, operand->index);
    case OPERAND_VARIABLE:
        return algebra_address(exprs, SYMBOL_FIRST_VARIABLE + operand->index, 0);
    case OPERAND_SHARED:
        return algebra_shared_address(exprs);
    case OPERAND_FRAME:
        return algebra_address(exprs, SYMBOL_STACK, step->frame->stack_start + operand->index);
    case OPERAND_PARAMETER:
        return step->frame->parameters[operand->index];
    default:
        return EXPR_NONE;
    }
}

expr step_read(const struct step *step, const struct ptx_operand *operand, unsigned bits) {
    expr value = operand ? operand_value(step, operand) : EXPR_NONE;
    if (!value)
        return expr_unknown(step->exprs, bits);
    if (operand->number)
        value = algebra_with(step->exprs, OP_ADD, value, operand->number);
    value = algebra_resize(step->exprs, value, bits, false);
    if (operand->is_negated)
        return bits == 1 ? logic_not(step->exprs, value) : expr_unknown(step->exprs, bits);
    return value;
}

void step_write(const struct step *step, const struct ptx_operand *operand, expr value, bool is_signed) {
    if (!operand || operand->kind != OPERAND_REGISTER || !operand->is_written)
        return;
    expr *held = register_of(step, operand->index);
    value = algebra_resize(step->exprs, value, step->frame->function->register_bits.items[operand->index], is_signed);
    *held = *held && step->guard != EXPR_TRUE ? algebra_select(step->exprs, step->guard, value, *held) : value;
}

void step_write_unknown(const struct step *step) {
    struct expression unknown = {.op = OP_UNKNOWN, .bits = 64};
    for (const struct ptx_operand *operand = step->operands; operand && operand < step->operands + step->operand_count;
         operand++) {
        if (operand->kind != OPERAND_REGISTER || operand->is_written)
            continue;
        if (unknown.c)
            unknown = (struct expression){.op = OP_UNKNOWN, .bits = 64, .a = expr_fresh(step->exprs, unknown)};
        *(!unknown.a ? &unknown.a : !unknown.b ? &unknown.b : &unknown.c) = operand_value(step, operand);
    }
    for (unsigned i = 0; i < step->operand_count; i++) {
        if (step->operands[i].kind == OPERAND_REGISTER && step->operands[i].is_written) {
            unknown.bits = step->frame->function->register_bits.items[step->operands[i].index];
            step_write(step, &step->operands[i], expr_fresh(step->exprs, unknown), false);
        }
    }
}

struct step step_begin(struct frame *frame, struct state *state, const struct ptx_instruction *instruction) {
    struct step step = {
        .frame = frame,
        .exprs = frame->walk->exprs,
        .state = state,
        .opcode = instruction->opcode,
        .operands = ptx_operands(frame->function, instruction),
        .operand_count = instruction->operand_count,
        .unused_bytes = instruction->unused_bytes,
        .guard = EXPR_TRUE,
        .line = source_line_prefer(&frame->walk->program->files, instruction->line, frame->call_line),
    };
    if (instruction->guard.kind == OPERAND_REGISTER)
        step.guard = step_read(&step, &instruction->guard, 1);
    return step;
}

static const struct handler *handler_of(const struct ptx_opcode *opcode) {
    static const struct handler UNLISTED = {.run = memory_run_unlisted}, CALL = {.run = call_run};
    const struct handler *const tables[] = {ARITHMETIC_HANDLERS, MEMORY_HANDLERS};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct handler *handler = tables[i]; handler->name; handler++)
            if (ptx_opcode_is(opcode, handler->name))
                return handler;
    return ptx_opcode_is(opcode, "call") ? &CALL : &UNLISTED;
}

void step_run(struct frame *frame, struct state *state, const struct ptx_instruction *instruction) {
    struct ptx_opcode *opcode = instruction->opcode;
    if (!opcode || opcode->control || !expr_spend(frame->walk->exprs, instruction->operand_count))
        return;
    if (!opcode->handler)
        opcode->handler = handler_of(opcode);
    struct step step = step_begin(frame, state, instruction);
    opcode->handler->run(&step);
}
