// Evaluates a kernel's expressions over a box, with one launch's arguments.
#pragma once

#include "kernel/launch/value.h"
#include "kernel/loads.h"
#include "kernel/summary.h"

// We do not know where symbols lie, so each gets this address, and only its origin tells them apart.
static const uint64_t SYMBOL_ADDRESS = 1ULL << 48;

struct evaluator {
    const struct kernel_summary *summary;
    struct expr_table *exprs;
    const struct kernel_launch *launch;
    struct inputs *inputs;       // NULL if nobody wants to know
    struct pointer_loads *loads; // NULL if no memory is known
    struct box *box;
    long fuel; // counts expressions; without it results get coarser, and never wrong
    unsigned depth, steps_back;
    unsigned fused; // a bit for each of x, y and z in which the box has the global id in place of thread and block

    // A remembered value holds while the generation of the launch, or of its expression's loop, stays the same.
    uint64_t generations, launch_generation;
    ARRAY(uint32_t) memo_of; // by expression: an index in `memos` plus 1, or 0
    ARRAY(struct memo) memos;
    ARRAY(struct binding) bindings; // by loop
};

void evaluator_begin(struct evaluator *evaluator, struct kernel_summary *summary, const struct kernel_launch *launch,
                     struct inputs *inputs, struct pointer_loads *loads);
// Moves to a box that has coordinates for `loop` and the loops around it.
void evaluator_enter(struct evaluator *evaluator, struct box *box, uint32_t loop);

// What an origin stands for: a variable or NULL, and a parameter's index or -1.
const struct ptx_variable *evaluator_variable(const struct evaluator *evaluator, int32_t origin);
int evaluator_argument(const struct evaluator *evaluator, int32_t origin);

// The result is void if the box now wants a split.
struct value evaluate(struct evaluator *evaluator, expr id);
// For any use but as an address. The result has no origin.
struct value evaluate_number(struct evaluator *evaluator, expr id);
enum truth evaluate_truth(struct evaluator *evaluator, expr condition);
