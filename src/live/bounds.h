// Tells the page guard where a launch may touch memory, so that it leaves the rest of an allocation alone.
#pragma once

#include "kernel/kernel.h"
#include "protocol/ring.h"
#include "trace/records.h"

struct launch_bounds bounds_of_launch(struct kernel_summary *summary, const struct bounds_query_record *query);
