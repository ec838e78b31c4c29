// Drops the operations and branches that no access depends on: most of a kernel, and all of its floating point.
#pragma once

#include "kernel/sass/program.h"

// Needs the blocks' meetings, which stay true.
void slice_program(struct program *program);
