// The ids of stacks and names that came up lately, by a hash that is quick to take. Nothing here takes a lock.
//
// A program repeats itself, so a thread's last few stacks foretell its next. That one's entry can then be fetched long
// before it is needed, which a table by hash does not allow.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { ID_BITS = 19 };

// What came last time after the same few stacks. It is only a guess.
struct sequel {
    _Atomic uint64_t entry;
    _Atomic uint32_t kept; // for the unwinder
};

// The last few of one kind of stacks of one thread. It starts as 0.
typedef uint64_t stack_series;

void recent_start(void);
struct sequel *recent_sequel(stack_series series);
// Or else 0.
uint32_t recent_find_stack(stack_series series, uint64_t hash);
// Goes on with this stack, whether it was found or not.
void recent_add_stack(stack_series *series, uint64_t hash, uint32_t id);

uint32_t recent_find_name(uint64_t hash);
uint32_t recent_add_name(uint64_t hash, uint32_t id);
