// Numbered entry points, each of which can stand for a function of any signature whose arguments are all scalars.
// They exist for x86-64 alone.
#pragma once

#define ENTRY_SIZE 16
#ifdef __x86_64__
#define ENTRY_COUNT 6144
#else
#define ENTRY_COUNT 0
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

extern const char entry_points[];

// They all go on to this, which its user defines. Integers and pointers travel apart from floating-point arguments, so
// the first four of those arrive in `a` to `d` and all the rest follow `first`, whatever their order in the call.
// An entry puts its number in the bits of the fifth.
uint64_t entry_reached(double a, double b, double c, double d, double number, uint64_t first, ...);
#endif
