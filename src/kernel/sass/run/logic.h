// Any function of three values, bit by bit.
#pragma once

#include "kernel/sass/run/values.h"

// `detail` is that of MICRO_LOGIC.
void logic_compute(struct algebra *algebra, uint32_t detail, const struct value *const operands[3],
                   struct value *result);
