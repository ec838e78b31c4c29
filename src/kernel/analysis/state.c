#include "kernel/analysis/state.h"

#include <string.h>

#include "kernel/analysis/algebra.h"
#include "kernel/analysis/loops.h"

struct state state_copy(struct graph *graph, const struct state *state) {
    struct state copy = *state;
    graph_spend(graph, state->registers.count / 4 + state->stack.count);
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

static void merge_stacks(struct graph *graph, struct state *state, struct state *other) {
    ARRAY_EACH (slot, state->stack) {
        expr theirs = stack_load(graph, other, slot->offset, slot->size);
        slot->value = algebra_select(graph, other->reached, theirs, slot->value);
    }
    ARRAY_EACH (slot, other->stack)
        if (!holds_any_of(state, slot))
            stack_store(graph, state, slot->offset,
                        algebra_select(graph, other->reached, slot->value, graph_unknown(graph, 8 * slot->size)));
}

void state_merge(struct graph *graph, struct state *state, struct state *other) {
    if (!other->reached || other->reached == EXPR_FALSE || !graph_spend(graph, other->stack.count)) {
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
            *ours = *ours ? algebra_select(graph, other->reached, theirs, *ours) : theirs;
    }
    merge_stacks(graph, state, other);
    state->reached = logic_or(graph, state->reached, other->reached);
    state->history |= other->history;
    state_free(other);
}

void state_settle(struct graph *graph, struct state *state) {
    ARRAY_EACH (value, state->registers)
        *value = loop_settle(graph, *value);
    ARRAY_EACH (slot, state->stack)
        slot->value = loop_settle(graph, slot->value);
}

expr stack_load(struct graph *graph, const struct state *state, uint64_t offset, unsigned size) {
    expr value = EXPR_NONE;
    for (size_t at = slot_from(state, offset), left = size; left; at++) {
        if (at == state->stack.count || state->stack.items[at].offset > offset)
            return graph_unknown(graph, 8 * size);
        struct slot slot = state->stack.items[at];
        unsigned skipped = (unsigned)(offset - slot.offset);
        unsigned taken = slot.size - skipped < left ? slot.size - skipped : (unsigned)left;
        expr piece = taken == slot.size ? slot.value : algebra_extract(graph, slot.value, 8 * skipped, 8 * taken);
        value = value ? algebra_join(graph, value, piece) : piece;
        offset += taken;
        left -= taken;
    }
    return value;
}

static void insert_slot(struct graph *graph, struct state *state, struct slot slot) {
    size_t at = slot_from(state, slot.offset);
    graph_spend(graph, (state->stack.count - at) / 16);
    ARRAY_RESERVE(state->stack, state->stack.count + 1);
    memmove(&state->stack.items[at + 1], &state->stack.items[at], (state->stack.count++ - at) * sizeof slot);
    state->stack.items[at] = slot;
}

static void keep_part(struct graph *graph, struct state *state, struct slot slot, uint64_t start, uint64_t end) {
    unsigned size = (unsigned)(end - start);
    expr part = algebra_extract(graph, slot.value, 8 * (unsigned)(start - slot.offset), 8 * size);
    insert_slot(graph, state, (struct slot){start, size, part});
}

void stack_drop(struct graph *graph, struct state *state, uint64_t start, uint64_t end) {
    size_t from = slot_from(state, start), to = from;
    while (to < state->stack.count && state->stack.items[to].offset < end)
        to++;
    if (from == to)
        return;
    struct slot first = state->stack.items[from], last = state->stack.items[to - 1];
    memmove(&state->stack.items[from], &state->stack.items[to], (state->stack.count - to) * sizeof first);
    state->stack.count -= to - from;
    if (first.offset < start)
        keep_part(graph, state, first, first.offset, start);
    if (last.offset + last.size > end)
        keep_part(graph, state, last, end, last.offset + last.size);
}

void stack_store(struct graph *graph, struct state *state, uint64_t offset, expr value) {
    unsigned size = graph_node(graph, value).bits / 8;
    stack_drop(graph, state, offset, offset + size);
    insert_slot(graph, state, (struct slot){offset, size, value});
}

// The old value stays one of the choices, so a pointer that was probably spared is still known by its origin.
void stack_blur(struct graph *graph, struct state *state, uint64_t start, uint64_t end) {
    for (size_t at = slot_from(state, start); at < state->stack.count && state->stack.items[at].offset < end; at++) {
        struct slot *slot = &state->stack.items[at];
        struct node node = graph_node(graph, slot->value);
        bool is_blurred = node.op == OP_SELECT && graph_node(graph, node.b).op == OP_UNKNOWN;
        expr unknown = graph_unknown(graph, node.bits);
        if (node.bits == 64 && node.op != OP_UNKNOWN)
            slot->value = algebra_select(graph, graph_unknown(graph, 1), unknown, is_blurred ? node.c : slot->value);
        else
            slot->value = unknown;
    }
}
