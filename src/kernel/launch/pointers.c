#include "kernel/launch/pointers.h"

#include "kernel/analysis/origins.h"

// With any pointer and any access's size added, this still fits a signed word.
static const wide FARTHEST_OFFSET = (wide)1 << 62;

static uint64_t pointer_of(const struct evaluator *evaluator, const struct value *value) {
    return argument_word(evaluator->launch, origin_offset(value->origin));
}

void pointer_pin(struct evaluator *evaluator, const struct value *value) {
    if (value->origin > 0)
        inputs_note_bits(evaluator->inputs, origin_offset(value->origin), UINT64_MAX);
}

bool pointer_is_near(const struct evaluator *evaluator, const struct value *value) {
    struct range range = value_range(evaluator->box, value);
    wide pointer = pointer_of(evaluator, value);
    return range.low - pointer + LEAST_POINTER > 0 && range.high - pointer < FARTHEST_OFFSET;
}

void pointer_pin_if_far(struct evaluator *evaluator, const struct value *value) {
    if (value->origin > 0 && !pointer_is_near(evaluator, value))
        pointer_pin(evaluator, value);
}

void pointer_pin_if_wrapping(struct evaluator *evaluator, const struct value *value) {
    if (value->origin > 0 && wide_magnitude(value->base - pointer_of(evaluator, value)) >= FARTHEST_OFFSET)
        pointer_pin(evaluator, value);
}
