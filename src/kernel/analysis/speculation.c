// A variable can always be read, so the compiler turns `c ? x : y` into two loads and a choice. A load whose value
// goes nowhere but into one side of a choice is made only under that side's condition, as in the source.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/origins.h"
#include "kernel/analysis/walk.h"

enum { DEEPEST_OPERAND = 8, FARTHEST_LOAD = 64 };

static uint32_t *find_sole_writers(const struct ptx_function *function) {
    size_t count = function->register_bits.count;
    uint32_t *writers = alloc_zeroed(3 * count * sizeof *writers), *writes = writers + count, *reads = writes + count;
    ARRAY_EACH (instruction, function->instructions) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            const struct ptx_operand *operand = &ptx_operands(function, instruction)[i];
            if (operand->kind != OPERAND_REGISTER)
                continue;
            (operand->is_written ? writes : reads)[operand->index]++;
            if (operand->is_written)
                writers[operand->index] = (uint32_t)(instruction - function->instructions.items) + 1;
        }
        if (instruction->guard.kind == OPERAND_REGISTER)
            reads[instruction->guard.index]++;
    }
    for (size_t i = 0; i < count; i++)
        writers[i] = writes[i] == 1 && reads[i] == 1 ? writers[i] : 0;
    return alloc_resize(writers, count * sizeof *writers);
}

static bool is_in_variable(struct expr_table *exprs, expr address) {
    struct origins origins = origins_find(exprs, address, NULL);
    return origins.count == 1 && origins.items[0] < 0 && !origins.incomplete;
}

static void guard_load(const struct step *step, const struct ptx_operand *operands, expr condition) {
    const struct kernel_summary *summary = step->frame->walk->summary;
    for (size_t back = 1; back <= summary->references.count && back <= FARTHEST_LOAD; back++) {
        struct reference *load = &summary->references.items[summary->references.count - back];
        if (load->operands != operands)
            continue;
        if (load->loop == step->exprs->open_loop && load->address && !load->signals &&
            is_in_variable(step->exprs, load->address))
            load->reached = logic_and(step->exprs, load->reached, condition);
        return;
    }
}

static void guard_sources(const struct step *step, const struct ptx_operand *value, expr condition, unsigned depth) {
    const struct ptx_function *function = step->frame->function;
    uint32_t writer = value && value->kind == OPERAND_REGISTER ? step->frame->flow->sole_writers[value->index] : 0;
    if (!writer || depth == DEEPEST_OPERAND || !expr_spend(step->exprs, 1))
        return;
    const struct ptx_instruction *instruction = &function->instructions.items[writer - 1];
    const struct ptx_operand *operands = ptx_operands(function, instruction);
    if (instruction->operand_count < 2 || operands[1].is_written || ptx_opcode_is(instruction->opcode, "call"))
        return;
    if (ptx_opcode_is(instruction->opcode, "ld"))
        guard_load(step, operands, condition);
    else if (!operands[1].is_address)
        for (uint32_t i = 1; i < instruction->operand_count; i++)
            guard_sources(step, &operands[i], condition, depth + 1);
}

void speculation_undo(const struct step *step, expr condition) {
    struct flow *flow = step->frame->flow;
    if (!step->frame->walk->program->variables.count)
        return;
    if (!flow->sole_writers)
        flow->sole_writers = find_sole_writers(step->frame->function);
    guard_sources(step, step_operand(step, 1, 0), condition, 0);
    guard_sources(step, step_operand(step, 2, 0), logic_not(step->exprs, condition), 0);
}
