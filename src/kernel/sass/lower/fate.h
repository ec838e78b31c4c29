// What becomes of a loaded register in the code that follows. Compilers load more than the source reads: a
// whole vector for three of its members, or both constants of a choice.
#pragma once

#include "kernel/sass/lower/lowering.h"

enum fate {
    FATE_USED, // or not shown otherwise
    FATE_UNUSED,
    FATE_CHOSEN, // it is one side of a choice
};

// Of a register that the instruction in hand writes.
enum fate fate_of(const struct lowering *lowering, unsigned reg);
// A bit for each of the `size` bytes that it loads into the registers from `first` on, unless that is of no use.
uint32_t fate_used_bytes(const struct lowering *lowering, unsigned first, uint32_t size);
// Whether all that is computed from these registers, which it loads, goes into one side of a choice.
bool fate_is_one_side(const struct lowering *lowering, unsigned first, unsigned words);
bool instruction_chooses(const struct instruction *instruction);
// For holding footprints against measurements, which see all that the hardware loads: every register counts as used.
void fate_ignore(void);
