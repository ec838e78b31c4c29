// Follows every path that threads may take where data decides, with states merged where paths meet.
// What they touch on the way is never sure.
#pragma once

#include "kernel/sass/run/machine.h"

// From the end of a block whose edge is unknown. Returns the threads at its meeting, or NULL if none get there; and
// also if the budget ran out or the box was narrowed, which leaves the paths unfinished.
struct threads *paths_follow_branch(struct machine *machine, const struct threads *threads);
// For a thread whose indices are unknown, and so for all. Returns false if the budget ran out.
bool paths_follow_all(struct machine *machine);
