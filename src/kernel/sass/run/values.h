// What a register holds for a box of threads, and the operations that concern nothing else.
#pragma once

#include "kernel/sass/program.h"
#include "kernel/sass/run/affine.h"
#include "kernel/sass/run/bases.h"

// A footprint is reused for pointers that agree in these bits, so tests of alignment depend on nothing more.
enum { ALIGNMENT_BITS = 8, ALIGNMENT_MASK = (1 << ALIGNMENT_BITS) - 1 };

struct value {
    struct affine affine;
    input_set inputs;
    uint16_t argument; // if it is 4 bytes of the arguments just as they were loaded: one more than their index
    base base;
    bool mixed;    // it is bits of its bases, which must be pinned if more than their alignment is ever used
    bool is_upper; // it is of its bases' upper halves, whose lowest bits are no alignment
    bool unknown;
    bool may_point; // if unknown: it has a term that we did not follow, which may be a pointer of its own
    bool is_high;   // it is the affine's upper half. A quotient is affine where the product before its shift is not
    uint32_t heard; // if unknown: one more than the index of a signalling site whose read it depends on, or 0
};

struct algebra {
    struct thread_box box;
    struct bases bases;
    struct input_tracker inputs;
};

static inline struct value value_of(uint64_t number) {
    return (struct value){.affine.first = number};
}

static inline input_set value_inputs(struct algebra *algebra, const struct value *value) {
    return value->argument ? value->inputs | inputs_candidate(&algebra->inputs, 4U * (value->argument - 1U), 4)
                           : value->inputs;
}

// The value decides a path or an address.
static inline void value_use(struct algebra *algebra, const struct value *value) {
    inputs_use(&algebra->inputs, value_inputs(algebra, value));
    if (value->mixed)
        bases_pin(&algebra->bases, value->base);
}

// Takes the kinds up to MICRO_COMPARE_REAL. If the box has been narrowed, the result holds for what is left of it.
void value_compute(struct algebra *algebra, const struct micro *micro, const struct value *const operands[3],
                   struct value *result);

// Leaves a known value as a plain affine.
static inline void value_flatten(struct algebra *algebra, struct value *value) {
    if (value->is_high && !value->unknown)
        affine_shift_right(&algebra->box, &value->affine, 32, false);
    value->is_high = false;
}

// The bits of a known value, the same for all that is left of the box.
uint64_t value_fix(struct algebra *algebra, const struct value *value, uint64_t mask);
// Makes `into` stand for either, in the bits of `mask`. Returns whether that changed it.
bool value_join(struct algebra *algebra, struct value *into, const struct value *other, uint64_t mask);
