// Values that change from one iteration of a loop to the next, and what they are once it has ended.
#pragma once

#include "kernel/analysis/expressions.h"

// Makes it the open loop, inside the one that was.
uint32_t loop_open(struct expr_table *exprs, expr entered);
// `continues` is the condition under which an iteration is followed by another.
void loop_close(struct expr_table *exprs, expr continues);

// Stands for a value at the start of an iteration of the open loop, until loop_carry says how it changes.
expr loop_start_value(struct expr_table *exprs, expr initial);
void loop_carry(struct expr_table *exprs, expr carried, expr next);

// The value as seen from the open loop: for each loop that has closed since, that of its last iteration.
expr loop_exit_value(struct expr_table *exprs, expr value);
