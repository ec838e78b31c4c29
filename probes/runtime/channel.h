// The writing end of the ring.
#pragma once

#include "runtime/shim.h"

bool channel_open(void);
// They then see every call record and context.
void channel_set_listeners(struct shim_listener *all);
