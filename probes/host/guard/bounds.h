// Where a launch may touch memory, which only the command can tell.
#pragma once

#include "protocol/ring.h"
#include "trace/records.h"

// For the listener. Returns NULL if that is not known, or if there is no time to ask.
const struct launch_bounds *bounds_find(const struct launch_record *launch);
