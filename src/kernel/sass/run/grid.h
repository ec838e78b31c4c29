// Runs the threads of a launch.
#pragma once

#include "kernel/sass/run/machine.h"

// Runs all if the budget allows. If not, it runs a sample for what is sure, and all paths for what is possible.
// Returns how many operations that took.
int64_t grid_run(struct machine *machine, int64_t budget);
