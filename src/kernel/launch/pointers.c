#include "kernel/launch/pointers.h"

#include "kernel/analysis/origins.h"

// With any pointer and any access's size added, this still fits a signed word.
static const wide FARTHEST_OFFSET = (wide)1 << 62;
static const wide MADE_UP_POINTER = (wide)3 << 47;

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

void pointers_relate(struct evaluator *evaluator, const struct value *a, const struct value *b) {
    if (a->origin == b->origin)
        return;
    if (a->origin > 0 && b->origin > 0) {
        inputs_note_distance(evaluator->inputs, origin_offset(a->origin), origin_offset(b->origin));
        return;
    }
    pointer_pin(evaluator, a);
    pointer_pin(evaluator, b);
}

struct value pointer_detach(struct evaluator *evaluator, struct value *value, uint64_t low) {
    if (value->origin <= 0)
        return value_of(0);
    struct value moved = {.base = (wide)(pointer_of(evaluator, value) & ~low) - MADE_UP_POINTER,
                          .origin = value->origin};
    inputs_note_bits(evaluator->inputs, origin_offset(value->origin), low);
    *value = value_add(value, &moved, -1);
    value->origin = 0;
    return moved;
}
