// The writing end of the ring.
#pragma once

#include <stdatomic.h>

#include "protocol/ring.h"
#include "runtime/shim.h"

bool channel_open(void);
// Returns whether this is a forked child.
bool channel_speak_for_parent(bool speaks);
// Counts the stacks and names that have been defined. Forked children count with their parent, whose ids they use.
_Atomic uint32_t *channel_definitions(void);
// They then see every call record and context.
void channel_set_listeners(struct shim_listener *all);
// For a listener. Returns NULL if the command has not answered by then.
const struct launch_bounds *channel_ask_bounds(const struct launch_record *launch, uint64_t deadline);
