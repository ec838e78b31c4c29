// Cuts the instructions that can be reached into blocks, with a copy of a function's for each call of it.
#pragma once

#include "kernel/sass/program.h"

// Returns false if the program would be too large.
bool blocks_lower(struct program *program, const struct listing *listing);
