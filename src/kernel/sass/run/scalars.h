// The operations that are not affine in any way, on plain numbers.
#pragma once

#include "kernel/sass/program.h"

// The bits of its operands that matter.
uint64_t scalar_operand_mask(const struct micro *micro);
uint64_t scalar_compute(const struct micro *micro, uint64_t a, uint64_t b);
uint32_t scalar_permute(uint64_t bytes, uint32_t selector);
