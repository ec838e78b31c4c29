// Where a launch's arguments lie. The driver aligns a parameter within constant memory, in which the first one starts
// at a multiple of 16 that differs between architectures. So one aligned more strictly may not be where PTX implies.
#pragma once

#include "kernel/summary.h"

enum { SURE_ALIGNMENT = 16 };

struct argument_layout {
    uint32_t bias; // how far past a fully aligned address the arguments start
    ARRAY(unsigned char) moved;
};

static inline bool arguments_may_move(const struct kernel_summary *summary) {
    return summary->strictest_alignment > SURE_ALIGNMENT;
}
// Tells the layout from the arguments' size, and makes `launch` hold them where the summary expects them.
// If no layout fits, it is left with none, and the result is false.
bool arguments_arrange(const struct kernel_summary *summary, struct kernel_launch *launch,
                       struct argument_layout *layout);
// The index of the parameter at an offset that the summary uses.
int arguments_index(const struct kernel_summary *summary, uint32_t offset);
// Where the caller has that offset's byte.
uint32_t arguments_given_offset(const struct kernel_summary *summary, const struct argument_layout *layout,
                                uint32_t offset);
