// A launch's footprint relative to its pointers.
#pragma once

#include "kernel/sass/run/bases.h"
#include "kernel/sass/sass.h"

struct pattern_access {
    struct kernel_access access; // with a base among the arguments, it starts that far from the pointer
    base base;
};

struct pattern {
    ARRAY(struct pattern_access) accesses;
    descriptor_uses descriptors;
    const char *unknown;
    bool sees_arguments; // nothing that is unknown goes through a pointer that an access does
    bool signals, may_poll_unseen, system_fence, sampled;
};

struct machine;

// Of what the machine has run.
struct pattern pattern_of(struct machine *machine);
void pattern_free(struct pattern *pattern);
void pattern_apply(const struct pattern *pattern, const struct sass_launch *launch, struct kernel_footprint *footprint);

static inline uint64_t sass_argument_word(const struct sass_launch *launch, size_t offset) {
    uint64_t word = 0;
    size_t left = offset < launch->shape.arguments_size ? launch->shape.arguments_size - offset : 0;
    if (left)
        memcpy(&word, launch->shape.arguments + offset, left < sizeof word ? left : sizeof word);
    return word;
}
