#include "kernel/launch/inputs.h"

enum { WORD_SIZE = 8, MOST_DISTANCES = 16 };

void inputs_renew(struct inputs *inputs) {
    static uint64_t versions;
    inputs->version = ++versions;
}

static void note_word(struct inputs *inputs, struct input added) {
    if (!inputs || (!added.bits && !added.may_be_pointer))
        return;
    ARRAY_EACH (known, inputs->words) {
        if (known->offset != added.offset)
            continue;
        if ((added.bits & ~known->bits) || added.may_be_pointer > known->may_be_pointer)
            inputs_renew(inputs);
        known->bits |= added.bits;
        known->may_be_pointer |= added.may_be_pointer;
        return;
    }
    ARRAY_PUSH(inputs->words, added);
    inputs_renew(inputs);
}

void inputs_note_bits(struct inputs *inputs, uint64_t offset, uint64_t bits) {
    uint64_t skew = offset % WORD_SIZE;
    note_word(inputs, (struct input){.offset = offset - skew, .bits = bits << 8 * skew});
    if (skew)
        note_word(inputs, (struct input){.offset = offset - skew + WORD_SIZE, .bits = bits >> (64 - 8 * skew)});
}

void inputs_note_distance(struct inputs *inputs, uint64_t from, uint64_t to) {
    if (!inputs)
        return;
    ARRAY_EACH (known, inputs->distances)
        if ((known->from == from && known->to == to) || (known->from == to && known->to == from))
            return;
    if (inputs->distances.count == MOST_DISTANCES) { // a table of pointers has too many pairs
        inputs_note_bits(inputs, from, UINT64_MAX);
        inputs_note_bits(inputs, to, UINT64_MAX);
        return;
    }
    ARRAY_PUSH(inputs->distances, (struct input_distance){from, to});
    inputs_renew(inputs);
}

bool inputs_test_pointer(struct inputs *inputs, const struct kernel_launch *launch, uint64_t offset) {
    if (offset >= INT32_MAX || offset + WORD_SIZE > launch->arguments_size)
        return false;
    if (offset % WORD_SIZE)
        inputs_note_bits(inputs, offset, UINT64_MAX);
    else
        note_word(inputs, (struct input){.offset = offset, .may_be_pointer = true});
    return looks_like_pointer(argument_word(launch, offset));
}
