// The lives of contexts, streams and events. Handles are recycled at once, so each creation makes a new object.
#pragma once

#include "order/order.h"

void objects_apply(struct order *order, const struct record *record);
// Whether the work of `part` counts as work of `whole`, as a green context's does for its primary one.
bool context_includes(const struct context *whole, const struct context *part);
