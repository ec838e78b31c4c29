// The shape of a program's graph of blocks.
#pragma once

#include "kernel/sass/program.h"

// Sets each block's `meeting`. A path that traps, or never ends, need not pass there.
void flow_find_meetings(struct program *program);
// Sets each block's rank and loop.
void flow_find_loops(struct program *program);

// Walks the blocks that lie between a branch and its meeting. A zeroed one is ready.
struct branch_walk {
    ARRAY(uint32_t) seen_in, waiting;
    uint32_t number, meeting;
};

void branch_walk_start(struct branch_walk *walk, const struct program *program, const struct block *branch);
// NO_BLOCK after the last.
uint32_t branch_walk_next(struct branch_walk *walk, const struct program *program);
void branch_walk_free(struct branch_walk *walk);
