#include "kernel/analysis/state.h"

#include <string.h>

#include "kernel/analysis/algebra.h"
#include "kernel/analysis/loops.h"

struct state state_copy(struct expr_table *exprs, const struct state *state) {
    struct state copy = *state;
    expr_spend(exprs, state->registers.count / 4 + state->stack.count);
    copy.registers.capacity = state->registers.count;
    copy.registers.items =
        state->registers.count ? alloc_copy(state->registers.items, state->registers.count * sizeof(expr)) : NULL;
    copy.stack.capacity = state->stack.count;
    copy.stack.items =
        state->stack.count ? alloc_copy(state->stack.items, state->stack.count * sizeof(struct slot)) : NULL;
    return copy;
}

void state_free(struct state *state) {
    ARRAY_FREE(state->registers);
    ARRAY_FREE(state->stack);
    *state = (struct state){0};
}

// The first slot that ends after `offset`.
static size_t slot_from(const struct state *state, uint64_t offset) {
    size_t low = 0, high = state->stack.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (state->stack.items[middle].offset + state->stack.items[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds_any_of(const struct state *state, const struct slot *slot) {
    size_t at = slot_from(state, slot->offset);
    return at < state->stack.count && state->stack.items[at].offset < slot->offset + slot->size;
}

static void merge_stacks(struct expr_table *exprs, struct state *state, struct state *other) {
    ARRAY_EACH (slot, state->stack) {
        expr theirs = stack_load(exprs, other, slot->offset, slot->size);
        slot->value = algebra_select(exprs, other->reached, theirs, slot->value);
    }
    ARRAY_EACH (slot, other->stack)
        if (!holds_any_of(state, slot))
            stack_store(exprs, state, slot->offset,
                        algebra_select(exprs, other->reached, slot->value, expr_unknown(exprs, 8 * slot->size)));
}

void state_merge(struct expr_table *exprs, struct state *state, struct state *other) {
    if (!other->reached || other->reached == EXPR_FALSE || !expr_spend(exprs, other->stack.count)) {
        state_free(other);
        return;
    }
    if (!state->reached) {
        *state = *other;
        *other = (struct state){0};
        return;
    }
    for (size_t i = 0; i < state->registers.count; i++) {
        expr *ours = &state->registers.items[i], theirs = other->registers.items[i];
        if (theirs)
            *ours = *ours ? algebra_select(exprs, other->reached, theirs, *ours) : theirs;
    }
    merge_stacks(exprs, state, other);
    state->reached = logic_or(exprs, state->reached, other->reached);
    state->effects |= other->effects;
    state_free(other);
}

void state_leave_loops(struct expr_table *exprs, struct state *state) {
    ARRAY_EACH (value, state->registers)
        *value = loop_exit_value(exprs, *value);
    ARRAY_EACH (slot, state->stack)
        slot->value = loop_exit_value(exprs, slot->value);
}

expr stack_load(struct expr_table *exprs, const struct state *state, uint64_t offset, unsigned size) {
    expr value = EXPR_NONE;
    for (size_t at = slot_from(state, offset), left = size; left; at++) {
        if (at == state->stack.count || state->stack.items[at].offset > offset)
            return expr_unknown(exprs, 8 * size);
        struct slot slot = state->stack.items[at];
        unsigned skipped = (unsigned)(offset - slot.offset);
        unsigned taken = slot.size - skipped < left ? slot.size - skipped : (unsigned)left;
        expr piece = taken == slot.size ? slot.value : algebra_extract(exprs, slot.value, 8 * skipped, 8 * taken);
        value = value ? algebra_join(exprs, value, piece) : piece;
        offset += taken;
        left -= taken;
    }
    return value;
}

static void insert_slot(struct expr_table *exprs, struct state *state, struct slot slot) {
    size_t at = slot_from(state, slot.offset);
    expr_spend(exprs, (state->stack.count - at) / 16);
    ARRAY_RESERVE(state->stack, state->stack.count + 1);
    memmove(&state->stack.items[at + 1], &state->stack.items[at], (state->stack.count++ - at) * sizeof slot);
    state->stack.items[at] = slot;
}

static void keep_part(struct expr_table *exprs, struct state *state, struct slot slot, uint64_t start, uint64_t end) {
    unsigned size = (unsigned)(end - start);
    expr part = algebra_extract(exprs, slot.value, 8 * (unsigned)(start - slot.offset), 8 * size);
    insert_slot(exprs, state, (struct slot){start, size, part});
}

void stack_drop(struct expr_table *exprs, struct state *state, uint64_t start, uint64_t end) {
    size_t from = slot_from(state, start), to = from;
    while (to < state->stack.count && state->stack.items[to].offset < end)
        to++;
    if (from == to)
        return;
    struct slot first = state->stack.items[from], last = state->stack.items[to - 1];
    memmove(&state->stack.items[from], &state->stack.items[to], (state->stack.count - to) * sizeof first);
    state->stack.count -= to - from;
    if (first.offset < start)
        keep_part(exprs, state, first, first.offset, start);
    if (last.offset + last.size > end)
        keep_part(exprs, state, last, end, last.offset + last.size);
}

void stack_store(struct expr_table *exprs, struct state *state, uint64_t offset, expr value) {
    unsigned size = expr_get(exprs, value).bits / 8;
    stack_drop(exprs, state, offset, offset + size);
    insert_slot(exprs, state, (struct slot){offset, size, value});
}

// The old value stays one of the choices, so a pointer that was probably spared is still known by its origin.
void stack_clobber(struct expr_table *exprs, struct state *state, uint64_t start, uint64_t end) {
    for (size_t at = slot_from(state, start); at < state->stack.count && state->stack.items[at].offset < end; at++) {
        struct slot *slot = &state->stack.items[at];
        struct expression expression = expr_get(exprs, slot->value);
        bool is_clobbered = expression.op == OP_SELECT && expr_get(exprs, expression.b).op == OP_UNKNOWN;
        expr unknown = expr_unknown(exprs, expression.bits);
        if (expression.bits == 64 && expression.op != OP_UNKNOWN)
            slot->value =
                algebra_select(exprs, expr_unknown(exprs, 1), unknown, is_clobbered ? expression.c : slot->value);
        else
            slot->value = unknown;
    }
}
