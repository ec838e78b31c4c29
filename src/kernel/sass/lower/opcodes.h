// Every instruction that we know, but for those that branch: what it writes, and how to compute that if we can.
#pragma once

#include "kernel/sass/lower/lowering.h"

// Appends its operations. Returns false, and appends none, if it is not known.
bool lower_instruction(struct lowering *lowering, const struct instruction *instruction, bool is_relocated);

typedef void lowerer(struct lowering *lowering);

// arithmetic.c
lowerer lower_add, lower_multiply_add, lower_shifted_add, lower_shift, lower_extreme, lower_absolute, lower_compare,
    lower_select, lower_compare_real, lower_select_real, lower_to_float, lower_to_integer, lower_reciprocal;
// bits.c
lowerer lower_move, lower_half_constants, lower_logic, lower_predicate_logic, lower_sign_extension, lower_bit_mask,
    lower_permute, lower_leading_one, lower_count_ones, lower_reverse, lower_pack_predicates, lower_unpack_predicates;
// memory.c
lowerer lower_load, lower_store, lower_atomic, lower_reduction, lower_async_copy, lower_bank_load, lower_local_load,
    lower_local_store, lower_texture, lower_tensor_copy, lower_bulk_copy, lower_fence, lower_invalidation;
// warp.c
lowerer lower_special, lower_special_pair, lower_shuffle, lower_vote, lower_barrier, lower_dependency_wait;

// In bytes, by its modifiers.
uint32_t instruction_data_size(const struct instruction *instruction);
// An operand in BANK_CONSTANTS is a read of a variable, whatever the instruction.
void lower_constant_reads(struct lowering *lowering, uint32_t size);
