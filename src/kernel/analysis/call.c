// Calls. A function whose code we have is walked in place; its parameters are slots in the caller's frame.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/walk.h"

static const char *const HARMLESS_FUNCTIONS[] = {"__assertfail", "malloc", "free"};

static bool is_harmless(const char *name) {
    for (size_t i = 0; i < COUNT_OF(HARMLESS_FUNCTIONS); i++)
        if (strcmp(name, HARMLESS_FUNCTIONS[i]) == 0)
            return true;
    return false;
}

// call (results), callee, (arguments): either list may be missing.
static const struct ptx_operand *callee_of(const struct step *step) {
    for (unsigned i = 0; i < step->operand_count; i++)
        if (!step->operands[i].is_listed)
            return &step->operands[i];
    return NULL;
}

// A parameter's slots are stored before the call, and end where a later declaration's place begins.
static uint64_t parameter_end(const struct step *step, const struct ptx_operand *parameter) {
    uint64_t end = step->frame->stack_end;
    for (const struct ptx_operand *other = step->operands; other < step->operands + step->operand_count; other++)
        if (other->kind == OPERAND_FRAME && other->index > parameter->index &&
            step->frame->stack_start + other->index < end)
            end = step->frame->stack_start + other->index;
    return end;
}

static void call_unseen(const struct step *step, const char *why) {
    for (const struct ptx_operand *operand = step->operands; operand < step->operands + step->operand_count;
         operand++) {
        if (operand->kind == OPERAND_FRAME && !operand->is_written)
            memory_escape_slots(step, step->frame->stack_start + operand->index, parameter_end(step, operand));
        else if (operand->kind == OPERAND_REGISTER && !operand->is_written)
            memory_escape(step, step_read(step, operand, 64));
    }
    if (step->state->effects & EFFECT_STACK_LEAK) {
        memory_escape_slots(step, 0, UINT64_MAX);
        stack_clobber(step->exprs, step->state, 0, UINT64_MAX);
    }
    memory_add_unknown_reference(step, why);
    step->state->effects |= EFFECT_DEPENDENCY_WAIT | EFFECT_BARRIER;
}

// The operand that stands for each of the callee's parameters, or NULL if they do not match.
static const struct ptx_operand **match_parameters(const struct step *step, const struct ptx_function *callee) {
    const struct ptx_operand **matched = alloc_zeroed((callee->parameters.count + 1) * sizeof *matched);
    size_t count = 0;
    bool match = true;
    for (unsigned i = 0; i < step->operand_count && match; i++) {
        const struct ptx_operand *operand = &step->operands[i];
        if (!operand->is_listed)
            continue;
        match = count < callee->parameters.count && callee->parameters.items[count].is_result == operand->is_written &&
                callee->parameters.items[count].in_register == (operand->kind != OPERAND_FRAME);
        matched[count++] = operand;
    }
    if (match && count == callee->parameters.count)
        return matched;
    free(matched);
    return NULL;
}

static void bind_parameters(const struct step *step, const struct ptx_function *callee,
                            const struct ptx_operand **operands, expr *parameters) {
    for (size_t i = 0; i < callee->parameters.count; i++) {
        const struct ptx_parameter *parameter = &callee->parameters.items[i];
        if (!parameter->in_register)
            parameters[i] = step_read(step, operands[i], 64);
        else if (!parameter->is_result)
            parameters[i] = step_read(step, operands[i], callee->register_bits.items[parameter->register_index]);
    }
}

// Swaps the callee's registers in `inner` for the caller's, and makes it the caller's state.
static void return_from(const struct step *step, const struct frame *frame, const struct ptx_operand **operands,
                        struct state *inner) {
    if (!inner->reached) {
        step->state->reached = EXPR_FALSE;
        return;
    }
    for (size_t i = 0; i < frame->function->parameters.count; i++) {
        const struct ptx_parameter *parameter = &frame->function->parameters.items[i];
        uint64_t start = step->frame->stack_start + operands[i]->index;
        if (parameter->in_register && parameter->is_result) {
            expr result = inner->registers.items[frame->flow->variable_of[parameter->register_index] - 1];
            step_write(step, operands[i], result ? result : expr_unknown(step->exprs, 64), false);
        } else if (!parameter->in_register && !parameter->is_result) {
            stack_drop(step->exprs, inner, start, start + parameter->size);
        }
    }
    struct state outer = *step->state;
    *step->state = *inner;
    step->state->registers = outer.registers;
    outer.registers = inner->registers;
    *inner = outer;
}

static bool call_defined(const struct step *step, uint32_t function) {
    const struct ptx_function *callee = step->frame->walk->program->functions.items[function];
    const struct ptx_operand **operands = match_parameters(step, callee);
    if (!operands)
        return false;
    struct frame frame = {.walk = step->frame->walk,
                          .caller = step->frame,
                          .call_line = step->line,
                          .parameters = alloc_zeroed((callee->parameters.count + 1) * sizeof(expr))};
    bind_parameters(step, callee, operands, frame.parameters);
    struct state inner = state_copy(step->exprs, step->state);
    bool walked = walk_function(&frame, function, &inner);
    if (walked)
        return_from(step, &frame, operands, &inner);
    state_free(&inner);
    free(frame.parameters);
    free(operands);
    return walked;
}

static void call_printf(const struct step *step) {
    expr arguments[2];
    size_t count = 0;
    for (const struct ptx_operand *operand = step->operands; operand < step->operands + step->operand_count; operand++)
        if (operand->kind == OPERAND_FRAME && !operand->is_written && count < COUNT_OF(arguments))
            arguments[count++] =
                stack_load(step->exprs, step->state, step->frame->stack_start + operand->index, sizeof(uint64_t));
    if (count == COUNT_OF(arguments))
        printing_run(step, arguments[0], arguments[1]);
}

static void call_unguarded(const struct step *step) {
    const struct ptx_operand *target = callee_of(step);
    struct walk *walk = step->frame->walk;
    if (target && target->kind == OPERAND_FUNCTION) {
        const struct ptx_function *callee = walk->program->functions.items[target->index];
        if (callee->is_defined && call_defined(step, target->index))
            return;
        if (!callee->is_defined && strstr(callee->name, "cudaGraphLaunch"))
            walk->summary->launches_graph = true;
        else if (!callee->is_defined && strcmp(callee->name, "vprintf") == 0)
            call_printf(step);
        else if (callee->is_defined || !is_harmless(callee->name))
            call_unseen(step, callee->is_defined ? "a recursive or intricate function" : "a function without PTX");
    } else if (target) {
        call_unseen(step, "an indirect call");
    }
    step_write_unknown(step);
    for (unsigned i = 0; i < step->operand_count; i++) {
        const struct ptx_operand *result = &step->operands[i];
        if (result->kind == OPERAND_FRAME && result->is_written)
            stack_clobber(step->exprs, step->state, step->frame->stack_start + result->index,
                          parameter_end(step, result));
    }
}

void call_run(const struct step *step) {
    if (step->guard == EXPR_TRUE) {
        call_unguarded(step);
        return;
    }
    struct expr_table *exprs = step->exprs;
    struct state calling = state_copy(exprs, step->state);
    struct step unguarded = *step;
    unguarded.state = &calling;
    unguarded.guard = EXPR_TRUE;
    calling.reached = logic_and(exprs, calling.reached, step->guard);
    step->state->reached = logic_and(exprs, step->state->reached, logic_not(exprs, step->guard));
    call_unguarded(&unguarded);
    state_merge(exprs, step->state, &calling);
}
