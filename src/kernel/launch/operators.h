// PTX's integer operators, applied to values over a box.
#pragma once

#include "kernel/launch/value.h"

// `bits` is the operands' width. A comparison gives 0, 1 or the range of both.
struct value operate(struct box *box, enum op op, unsigned bits, bool is_signed, const struct value *a,
                     const struct value *b);
struct value operate_product_top(struct box *box, unsigned bits, bool a_signed, bool b_signed, const struct value *a,
                                 const struct value *b, uint64_t shift);
struct value operate_float_test(unsigned bits, unsigned outcomes, const struct value *a, const struct value *b);
