// Which line of a stack a fix belongs at.
#pragma once

#include "symbols/stack.h"

// From `frames`, `first` and `end`, which it may narrow, sets `lead` and all of `site` but its former value.
void lead_choose(struct stack *stack);
