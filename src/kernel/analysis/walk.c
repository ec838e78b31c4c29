// Blocks are run in order, each once, from the merged states of the paths into it. So is a loop's body, with a
// stand-in for each value that it changes. Which stack slots those are shows only afterwards: the body is then run
// again.
#include "kernel/analysis/walk.h"

#include "kernel/analysis/algebra.h"
#include "kernel/analysis/loops.h"

enum { DEEPEST_CALL = 64 };

struct edge {
    uint32_t target;
    struct state state;
};

// The blocks of one loop, or those outside all loops.
struct scope {
    uint32_t header;
    struct state repeated; // the paths that go round again
    ARRAY(struct edge) exits;
};

// Consumes the state.
static void follow_edge(struct frame *frame, struct scope *scope, uint32_t target, struct state state) {
    struct expr_table *exprs = frame->walk->exprs;
    if (target == scope->header)
        state_merge(exprs, &scope->repeated, &state);
    else if (state.reached == EXPR_FALSE || flow_loop_holds(frame->flow, scope->header, target))
        state_merge(exprs, &frame->waiting[target], &state);
    else
        ARRAY_PUSH(scope->exits, (struct edge){target, state});
}

static void leave_block(struct frame *frame, struct scope *scope, const struct basic_block *block,
                        struct state *state) {
    struct expr_table *exprs = frame->walk->exprs;
    const struct ptx_instruction *last = &frame->function->instructions.items[block->end - 1];
    enum ptx_control control = last->opcode ? last->opcode->control : CONTROL_NONE;
    struct step step = step_begin(frame, state, last);
    bool falls_through = !control || last->guard.kind == OPERAND_REGISTER;
    size_t targets = block->successors.count - falls_through;
    expr jumps = control ? logic_and(exprs, state->reached, step.guard) : EXPR_FALSE;
    expr stays = control ? logic_and(exprs, state->reached, logic_not(exprs, step.guard)) : state->reached;
    expr index = control == CONTROL_INDEXED_BRANCH ? step_source(&step, 0, 32) : EXPR_NONE;
    for (size_t i = 0; i < targets && !exprs->exhausted; i++) {
        expr chosen = i + 1 < targets ? algebra_with(exprs, OP_EQUAL, index, i) : EXPR_TRUE;
        struct state taken = state_copy(exprs, state);
        taken.reached = logic_and(exprs, jumps, chosen);
        jumps = logic_and(exprs, jumps, logic_not(exprs, chosen));
        follow_edge(frame, scope, block->successors.items[i], taken);
    }
    state->reached = stays;
    if (falls_through)
        follow_edge(frame, scope, block->successors.items[targets], *state);
    else
        state_free(state);
}

static void run_block(struct frame *frame, struct scope *scope, uint32_t index, struct state state) {
    const struct basic_block *block = &frame->flow->blocks.items[index];
    if (block->first == block->end) {
        state_merge(frame->walk->exprs, &frame->returned, &state);
        return;
    }
    for (uint32_t i = block->first; i < block->end && expr_spend(frame->walk->exprs, 4); i++)
        if (state.reached != EXPR_FALSE)
            step_run(frame, &state, &frame->function->instructions.items[i]);
    leave_block(frame, scope, block, &state);
}

static void run_loop(struct frame *frame, struct scope *outer, uint32_t header, struct state entry);

static void run_scope(struct frame *frame, struct scope *scope, uint32_t first) {
    expr_spend(frame->walk->exprs, frame->flow->blocks.count / 8);
    for (uint32_t i = first; i < frame->flow->blocks.count && !frame->walk->exprs->exhausted; i++) {
        const struct basic_block *block = &frame->flow->blocks.items[i];
        bool starts_inner_loop = block->loop == i && block->outer_loop == scope->header;
        struct state state = frame->waiting[i];
        if (!state.reached || (block->loop != scope->header && !starts_inner_loop))
            continue;
        frame->waiting[i] = (struct state){0};
        if (starts_inner_loop)
            run_loop(frame, scope, i, state);
        else
            run_block(frame, scope, i, state);
    }
}

static struct state start_iteration(struct frame *frame, uint32_t header, const struct state *entry,
                                    const bool *slot_changes) {
    struct expr_table *exprs = frame->walk->exprs;
    struct state start = state_copy(exprs, entry);
    start.reached = EXPR_TRUE;
    ARRAY_EACH (variable, frame->flow->blocks.items[header].changed) {
        expr initial = entry->registers.items[*variable];
        unsigned bits = frame->function->register_bits.items[frame->flow->variables.items[*variable]];
        if (start.registers.items[*variable] == initial)
            start.registers.items[*variable] = initial ? loop_start_value(exprs, initial) : expr_unknown(exprs, bits);
    }
    for (size_t i = 0; i < start.stack.count; i++)
        if (slot_changes[i])
            start.stack.items[i].value = loop_start_value(exprs, start.stack.items[i].value);
    return start;
}

// Returns true if the iteration changed something that `start` took to be constant.
static bool find_new_changes(struct expr_table *exprs, const struct state *start, const struct state *end,
                             bool *slot_changes) {
    bool found = end->effects != start->effects;
    for (size_t i = 0; i < start->stack.count; i++) {
        struct slot slot = start->stack.items[i];
        if (!slot_changes[i] && stack_load(exprs, end, slot.offset, slot.size) != slot.value)
            found = slot_changes[i] = true;
    }
    return found;
}

static void carry_values(struct expr_table *exprs, const struct state *entry, const struct state *start,
                         const struct state *end) {
    for (size_t i = 0; i < start->registers.count; i++)
        if (entry->registers.items[i] && start->registers.items[i] != entry->registers.items[i])
            loop_carry(exprs, start->registers.items[i], end->registers.items[i]);
    for (size_t i = 0; i < start->stack.count; i++) {
        struct slot slot = start->stack.items[i];
        if (slot.value != entry->stack.items[i].value)
            loop_carry(exprs, slot.value, stack_load(exprs, end, slot.offset, slot.size));
    }
}

// Loops are taken to end, so a thread that leaves by no other exit leaves by the last, unless it can die inside.
static void leave_loop(struct frame *frame, struct scope *outer, struct scope *scope, expr entered) {
    struct expr_table *exprs = frame->walk->exprs;
    expr survives = scope->repeated.reached ? scope->repeated.reached : EXPR_FALSE;
    ARRAY_EACH (edge, scope->exits)
        survives = logic_or(exprs, survives, edge->state.reached);
    for (size_t i = 0; i < scope->exits.count; i++) {
        struct edge *edge = &scope->exits.items[i];
        bool takes_the_rest = i + 1 == scope->exits.count && survives == EXPR_TRUE;
        expr taken = takes_the_rest ? EXPR_TRUE : loop_exit_value(exprs, edge->state.reached);
        state_leave_loops(exprs, &edge->state);
        edge->state.reached = logic_and(exprs, entered, taken);
        entered = logic_and(exprs, entered, logic_not(exprs, taken));
        follow_edge(frame, outer, edge->target, edge->state);
    }
    scope->exits.count = 0;
}

static void scope_free(struct scope *scope) {
    ARRAY_EACH (edge, scope->exits)
        state_free(&edge->state);
    ARRAY_FREE(scope->exits);
    state_free(&scope->repeated);
}

static void run_loop(struct frame *frame, struct scope *outer, uint32_t header, struct state entry) {
    struct expr_table *exprs = frame->walk->exprs;
    size_t reference_count = frame->walk->summary->references.count;
    bool *slot_changes = alloc_zeroed(entry.stack.count + 1);
    for (bool again = true; again && !exprs->exhausted;) {
        struct scope scope = {.header = header};
        frame->walk->summary->references.count = reference_count;
        loop_open(exprs, entry.reached);
        struct state start = start_iteration(frame, header, &entry, slot_changes);
        run_block(frame, &scope, header, state_copy(exprs, &start));
        run_scope(frame, &scope, header + 1);
        const struct state *end = scope.repeated.reached ? &scope.repeated : &start;
        again = find_new_changes(exprs, &start, end, slot_changes);
        entry.effects = end->effects;
        if (!again)
            carry_values(exprs, &entry, &start, end);
        loop_close(exprs, scope.repeated.reached ? scope.repeated.reached : EXPR_FALSE);
        if (!again)
            leave_loop(frame, outer, &scope, entry.reached);
        state_free(&start);
        scope_free(&scope);
    }
    free(slot_changes);
    state_free(&entry);
}

static bool can_enter(struct frame *frame, uint32_t function) {
    struct walk *walk = frame->walk;
    frame->function = walk->program->functions.items[function];
    frame->flow = &walk->flows[function];
    for (const struct frame *caller = frame->caller; caller; caller = caller->caller)
        if (caller->function == frame->function || ++frame->depth == DEEPEST_CALL)
            return false;
    if (!frame->flow->variable_of) {
        expr_spend(walk->exprs, frame->function->instructions.count);
        const char *why_not = flow_build(frame->function, frame->flow);
        if (why_not) {
            flow_free(frame->flow);
            *frame->flow = (struct flow){0};
            walk->why_not = frame->caller ? NULL : why_not;
            return false;
        }
    }
    return expr_spend(walk->exprs, frame->function->register_bits.count / 4 + frame->flow->blocks.count);
}

bool walk_function(struct frame *frame, uint32_t function, struct state *state) {
    if (!can_enter(frame, function))
        return false;
    const struct ptx_function *code = frame->function;
    frame->stack_start = frame->caller ? frame->caller->stack_end : 0;
    frame->stack_end = frame->stack_start + (code->frame_size / FRAME_ALIGNMENT + 1) * (uint64_t)FRAME_ALIGNMENT;
    frame->fixed_registers = alloc_zeroed((code->register_bits.count + 1) * sizeof(expr));
    frame->waiting = alloc_zeroed(frame->flow->blocks.count * sizeof *frame->waiting);

    ARRAY_FREE(state->registers);
    state->registers.count = state->registers.capacity = frame->flow->variables.count;
    state->registers.items = alloc_zeroed((state->registers.count + 1) * sizeof(expr));
    for (size_t i = 0; i < code->parameters.count; i++) {
        const struct ptx_parameter *parameter = &code->parameters.items[i];
        if (parameter->in_register)
            state->registers.items[frame->flow->variable_of[parameter->register_index] - 1] = frame->parameters[i];
    }
    frame->waiting[0] = *state;
    run_scope(frame, &(struct scope){.header = NO_BLOCK}, 0);
    *state = frame->returned;
    stack_drop(frame->walk->exprs, state, frame->stack_start, UINT64_MAX);

    for (size_t i = 0; i < frame->flow->blocks.count; i++)
        state_free(&frame->waiting[i]);
    free(frame->waiting);
    free(frame->fixed_registers);
    return true;
}
