// The memory within the CPU's reach that a work record may use.
#pragma once

#include "host/guard/pages.h"
#include "trace/records.h"

struct uses {
    struct use *items;
    size_t count, capacity;
};

// Appends those of a launch or a transfer, at the CPU's addresses. Other records have none.
void uses_collect(struct uses *uses, const struct record *work);
// Just those, until the next call.
const struct uses *uses_of(const struct record *work);
// Appends it, unless it repeats one of the last few.
void uses_add(struct uses *uses, const struct use *use);
bool uses_equal(const struct use *a, const struct use *b);
// Arguments that point there are looked at from now on: a buffer, or a table of pointers.
void uses_note_range(uint64_t start, uint64_t size);
