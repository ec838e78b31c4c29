// Runs the blocks of a program for one launch, and keeps what they touch.
#pragma once

#include "kernel/loads.h"
#include "kernel/sass/run/touches.h"
#include "kernel/sass/run/values.h"
#include "kernel/sass/sass.h"

enum { STACK_WORDS_MAX = 512 };

// A box of threads, and where they are. Its values are the program's slots, and then the stack's words from the top.
struct threads {
    struct thread_box box;
    uint32_t first_lane;
    uint32_t block, step;
    uint32_t stack_words; // that are followed
    bool may_have_waited; // for the kernel that it depends on
    struct threads *next;
    struct value values[];
};

struct machine {
    const struct program *program;
    const struct sass_launch *launch;
    struct pointer_loads *loads; // NULL if no memory is known
    struct algebra algebra;      // its box is that of the threads in hand
    struct value *constants;
    bool is_pointer[ARGUMENT_WORDS];
    struct touches touches;
    int64_t budget; // in operations
    bool unsure;    // the threads may not be on this path
    bool sampled;   // not all threads could be run
    bool has_stack;
    struct threads *spare;
};

void machine_open(struct machine *machine, const struct program *program, const struct sass_launch *launch);
// Leaves algebra.inputs.used to the caller.
void machine_close(struct machine *machine);

// At the entry, with nothing known.
struct threads *threads_create(struct machine *machine);
struct threads *threads_copy(struct machine *machine, const struct threads *original);
void threads_release(struct machine *machine, struct threads *threads); // takes NULL

// Runs from `step` to the end of the block, and returns the edge to take; or NULL if that is unknown. If the box has
// been narrowed, it stops at the step that did so, which has then had no effect.
const struct edge *machine_run_block(struct machine *machine, struct threads *threads);
