// A function's basic blocks and loops.
#pragma once

#include "kernel/ptx/program.h"

enum { NO_BLOCK = INT32_MAX };

struct basic_block {
    uint32_t first, end;        // instructions; the block that stands for the function's return has none
    ARRAY(uint32_t) successors; // a branch's targets in order, then the block it falls into, if any
    ARRAY(uint32_t) predecessors;
    uint32_t dominator;
    uint32_t tree_first, tree_size; // what it dominates has the numbers from its own `tree_first` on
    uint32_t loop;                  // the header of the innermost loop that holds it, or NO_BLOCK; a header's is itself
    uint32_t outer_loop;            // for a header: that of the loop around its own
    ARRAY(uint32_t) changed;        // for a header: the variable registers that its loop writes, perhaps repeated
};

// A register is fixed if one instruction writes it, before every read. Only the variable ones differ between paths.
struct flow {
    ARRAY(struct basic_block) blocks;   // the reachable ones, each after those that lead to it, loops aside
    uint32_t *variable_of;              // by register: its index among the variable ones plus 1, or 0
    ARRAY(uint32_t) variables;          // the reverse
    struct register_use *register_uses; // by register; made when first needed
};

// Returns a static phrase if the function cannot be analysed. The flow must be freed either way.
const char *flow_build(const struct ptx_function *function, struct flow *flow);
void flow_free(struct flow *flow);
bool flow_loop_holds(const struct flow *flow, uint32_t header, uint32_t block);
