// A variable can always be read, so the compiler turns `c ? x : y` into two loads and a choice. A load whose value
// goes nowhere but into one side of a choice is made only under that side's condition, as in the source.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/origins.h"
#include "kernel/analysis/walk.h"

enum { SIDE_REGISTERS_MAX = 16, FARTHEST_LOAD = 64 };

struct register_use {
    uint32_t writer; // the index of the latest
    uint32_t writes, reads;
};

// What one side of a choice is computed from. A register belongs to it once all of its reads do.
struct side {
    expr condition;
    size_t count;
    struct {
        uint32_t reg, reads;
    } seen[SIDE_REGISTERS_MAX];
};

static struct register_use *count_uses(const struct ptx_function *function) {
    struct register_use *uses = alloc_zeroed((function->register_bits.count + 1) * sizeof *uses);
    ARRAY_EACH (instruction, function->instructions) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            const struct ptx_operand *operand = &ptx_operands(function, instruction)[i];
            if (operand->kind != OPERAND_REGISTER)
                continue;
            struct register_use *use = &uses[operand->index];
            ++*(operand->is_written ? &use->writes : &use->reads);
            if (operand->is_written)
                use->writer = (uint32_t)(instruction - function->instructions.items);
        }
        if (instruction->guard.kind == OPERAND_REGISTER)
            uses[instruction->guard.index].reads++;
    }
    return uses;
}

// Returns how many the side has had, or 0 if there is no room to tell.
static uint32_t count_read(struct side *side, uint32_t reg) {
    size_t at = 0;
    while (at < side->count && side->seen[at].reg != reg)
        at++;
    if (at == SIDE_REGISTERS_MAX)
        return 0;
    side->count += at == side->count;
    side->seen[at].reg = reg;
    return ++side->seen[at].reads;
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

static void guard_sources(const struct step *step, const struct ptx_operand *value, struct side *side) {
    const struct ptx_function *function = step->frame->function;
    const struct register_use *use =
        value && value->kind == OPERAND_REGISTER ? &step->frame->flow->register_uses[value->index] : NULL;
    if (!use || use->writes != 1 || count_read(side, value->index) != use->reads || !expr_spend(step->exprs, 1))
        return;
    const struct ptx_instruction *instruction = &function->instructions.items[use->writer];
    const struct ptx_operand *operands = ptx_operands(function, instruction);
    if (instruction->operand_count < 2 || operands[1].is_written || ptx_opcode_is(instruction->opcode, "call"))
        return;
    if (ptx_opcode_is(instruction->opcode, "ld"))
        guard_load(step, operands, side->condition);
    else if (!operands[1].is_address)
        for (uint32_t i = 1; i < instruction->operand_count; i++)
            guard_sources(step, &operands[i], side);
}

void speculation_undo(const struct step *step, expr condition) {
    struct flow *flow = step->frame->flow;
    if (!step->frame->walk->program->variables.count)
        return;
    if (!flow->register_uses)
        flow->register_uses = count_uses(step->frame->function);
    guard_sources(step, step_operand(step, 1, 0), &(struct side){.condition = condition});
    guard_sources(step, step_operand(step, 2, 0), &(struct side){.condition = logic_not(step->exprs, condition)});
}
