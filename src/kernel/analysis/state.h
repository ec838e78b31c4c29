// What a thread holds at one point of the code: its variable registers and the known parts of its stack.
#pragma once

#include "kernel/analysis/expressions.h"

// What may have happened on the way here.
enum effect {
    EFFECT_DEPENDENCY_WAIT = 1,
    EFFECT_BARRIER = 2,
    EFFECT_STACK_LEAK = 4, // a stack address went where we cannot follow it
};

struct slot {
    uint64_t offset;
    unsigned size;
    expr value;
};

struct state {
    expr reached;             // the condition for being here; EXPR_NONE if no path leads here yet
    ARRAY(expr) registers;    // EXPR_NONE before the first write
    ARRAY(struct slot) stack; // sorted and disjoint; other bytes are unknown
    unsigned effects;
};

struct state state_copy(struct expr_table *exprs, const struct state *state);
void state_free(struct state *state);
// Adds the paths of `other`, which it consumes. The two must exclude each other.
void state_merge(struct expr_table *exprs, struct state *state, struct state *other);
// Applies loop_exit_value to all its values.
void state_leave_loops(struct expr_table *exprs, struct state *state);

// `size` is 1 to 8 bytes.
expr stack_load(struct expr_table *exprs, const struct state *state, uint64_t offset, unsigned size);
void stack_store(struct expr_table *exprs, struct state *state, uint64_t offset, expr value);
// After a store to an unknown place from `start` up to `end`.
void stack_clobber(struct expr_table *exprs, struct state *state, uint64_t start, uint64_t end);
void stack_drop(struct expr_table *exprs, struct state *state, uint64_t start, uint64_t end);
