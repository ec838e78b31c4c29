// Builds expressions, simplifying them on the way. Integers wrap at their width, as on the device.
#pragma once

#include "kernel/analysis/expressions.h"

// Returns false if PTX leaves the result open, as for a division by zero.
bool algebra_fold(enum op op, unsigned bits, bool is_signed, uint64_t a, uint64_t b, uint64_t *result);

expr algebra_binary(struct expr_table *exprs, enum op op, bool is_signed, expr a, expr b);
// With a constant as the second operand.
expr algebra_with(struct expr_table *exprs, enum op op, expr a, uint64_t number);
expr algebra_product_top(struct expr_table *exprs, bool is_signed, expr a, expr b);
expr algebra_resize(struct expr_table *exprs, expr a, unsigned bits, bool is_signed);
expr algebra_select(struct expr_table *exprs, expr condition, expr then, expr otherwise);

expr algebra_argument(struct expr_table *exprs, expr offset, unsigned bits);
expr algebra_extract(struct expr_table *exprs, expr whole, unsigned first_bit, unsigned bits);
// Their widths must add up to 64 at most.
expr algebra_join(struct expr_table *exprs, expr low, expr high);

expr algebra_address(struct expr_table *exprs, unsigned symbol, uint64_t offset);
// Somewhere in shared memory, whose layout we do not follow.
expr algebra_shared_address(struct expr_table *exprs);
// Whether it is the symbol's address plus a constant.
bool algebra_is_address(const struct expr_table *exprs, expr id, unsigned symbol, uint64_t *offset);
