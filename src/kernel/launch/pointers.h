// Where a value that is an offset from a pointer argument stops following it. To pin the pointer is to make all its
// bits inputs of the evaluation; see inputs.h. Values with any other origin pin nothing.
#pragma once

#include "kernel/launch/evaluator.h"

void pointer_pin(struct evaluator *evaluator, const struct value *value);
// Whether it would stay above 0 and well below 2^63 over all of the box, whatever pointer it started from.
bool pointer_is_near(const struct evaluator *evaluator, const struct value *value);
// Before the value is taken as a true number, but only to be placed or compared with others of its origin.
void pointer_pin_if_far(struct evaluator *evaluator, const struct value *value);
// The same, where only its base has to keep its order.
void pointer_pin_if_wrapping(struct evaluator *evaluator, const struct value *value);
// Before the difference of two values is taken as a number.
void pointers_relate(struct evaluator *evaluator, const struct value *a, const struct value *b);
// Makes an offset from a pointer the same offset from a made-up one, which shares only the bits of `low` with it.
// Those become inputs. Returns what must be added to move it back.
struct value pointer_detach(struct evaluator *evaluator, struct value *value, uint64_t low);
