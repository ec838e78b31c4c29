// Builds expressions, simplifying them on the way. Integers wrap at their width, as on the device.
#pragma once

#include "kernel/analysis/graph.h"

// Returns false if PTX leaves the result open, as for a division by zero.
bool algebra_fold(enum op op, unsigned bits, bool is_signed, uint64_t a, uint64_t b, uint64_t *result);

expr algebra_binary(struct graph *graph, enum op op, bool is_signed, expr a, expr b);
// With a constant as the second operand.
expr algebra_with(struct graph *graph, enum op op, expr a, uint64_t number);
expr algebra_product_top(struct graph *graph, bool is_signed, expr a, expr b);
expr algebra_resize(struct graph *graph, expr a, unsigned bits, bool is_signed);
expr algebra_select(struct graph *graph, expr condition, expr then, expr otherwise);

expr algebra_argument(struct graph *graph, expr offset, unsigned bits);
expr algebra_extract(struct graph *graph, expr whole, unsigned first_bit, unsigned bits);
// Their widths must add up to 64 at most.
expr algebra_join(struct graph *graph, expr low, expr high);

expr algebra_address(struct graph *graph, unsigned symbol, uint64_t offset);
// Somewhere in shared memory, whose layout we do not follow.
expr algebra_shared_address(struct graph *graph);
// Whether it is the symbol's address plus a constant.
bool algebra_is_address(const struct graph *graph, expr id, unsigned symbol, uint64_t *offset);
