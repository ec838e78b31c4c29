// kernel_evaluate, for a caller that wants to use the result for other launches too.
#pragma once

#include "kernel/launch/pieces.h"
#include "kernel/summary.h"

// Adds what the result depends on to `inputs`. At least one of that and `memory` is NULL. Returns a piece for each
// access, in the same order, valid until the next evaluation. Offsets in both are those of the arguments once
// arguments_arrange has placed them.
const piece_list *evaluate_launch(struct kernel_summary *summary, const struct kernel_launch *launch,
                                  struct kernel_footprint *footprint, struct inputs *inputs,
                                  const struct known_memory *memory);
