// The bits of a kernel's arguments on which its evaluations have depended.
//
// Take two launches of one shape whose arguments give the same input_key for each word here, and the same distances. If
// one was evaluated with these inputs, the other's evaluation takes the same steps, and each value in it differs by
// just as much as the pointer that is its origin. Whatever looks at such a value in any other way must first note the
// bits that it sees.
#pragma once

#include <string.h>

#include "kernel/kernel.h"

// Sizes and offsets are smaller, or negative.
static const uint64_t LEAST_POINTER = (1ULL << 32) + 1, GREATEST_POINTER = (1ULL << 57) - 1;

struct input {
    uint64_t offset; // of an aligned 8-byte word
    uint64_t bits;
    bool may_be_pointer; // it also matters whether it looks like one, and all of it matters if not
};

// Two pointers, by offset, that were compared or subtracted. They may move, but only together.
struct input_distance {
    uint64_t from, to;
};

struct inputs {
    ARRAY(struct input) words;
    ARRAY(struct input_distance) distances;
    uint64_t version; // changes with the rest, and is unlike that of any other kernel; 0 before the first use
};

void inputs_renew(struct inputs *inputs);
// These take NULL for `inputs` if nobody wants to know. `bits` are those of the 8 bytes from `offset`.
void inputs_note_bits(struct inputs *inputs, uint64_t offset, uint64_t bits);
void inputs_note_distance(struct inputs *inputs, uint64_t from, uint64_t to);
// Whether the word at `offset` exists and looks like a pointer.
bool inputs_test_pointer(struct inputs *inputs, const struct kernel_launch *launch, uint64_t offset);

static inline bool looks_like_pointer(uint64_t word) {
    return word >= LEAST_POINTER && word <= GREATEST_POINTER;
}

// Bytes past the end of the arguments read as 0.
static inline uint64_t argument_word(const struct kernel_launch *launch, uint64_t offset) {
    uint64_t word = 0;
    if (__builtin_expect(offset + sizeof word <= launch->arguments_size, 1)) {
        memcpy(&word, launch->arguments + offset, sizeof word);
        return word;
    }
    for (uint64_t at = launch->arguments_size; at > offset; at--)
        word = word << 8 | launch->arguments[at - 1];
    return word;
}

static inline uint64_t input_key(const struct input *input, const struct kernel_launch *launch) {
    uint64_t word = argument_word(launch, input->offset);
    if (!input->may_be_pointer)
        return word & input->bits;
    // With its other bits set it still looks like a pointer, so no number has the same key.
    return looks_like_pointer(word) ? word | (GREATEST_POINTER & ~input->bits) : word;
}

static inline uint64_t input_distance(const struct input_distance *distance, const struct kernel_launch *launch) {
    return argument_word(launch, distance->to) - argument_word(launch, distance->from);
}
