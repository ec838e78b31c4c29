// Puts an executable graph's nodes in an order to run them in, and strings them on lanes.
#pragma once

#include "model/graphs.h"

void schedule_exec(struct exec *exec, struct lanes *lanes);
