// The regions that a launch's boxes yield, and their merging into a short list.
#pragma once

#include "kernel/kernel.h"
#include "kernel/launch/value.h"

struct piece {
    struct kernel_access access;
    int32_t origin; // pieces of different pointers stay apart, even where they abut
};

typedef ARRAY(struct piece) piece_list;

// Adds the bytes from each `address` in the box, `size` long. `pattern` gives all but the region.
// Returns false if they do not fit the address space.
bool pieces_add(piece_list *pieces, struct piece pattern, const struct box *box, const struct value *address,
                uint64_t size);
void pieces_merge(piece_list *pieces);
