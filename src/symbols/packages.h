// Tells from a stack's frames which framework, memory pool or poller made a call.
#pragma once

#include "symbols/stack.h"

enum package packages_find(const frame_list *native, const frame_list *python);
// A static name, or NULL.
const char *packages_pool_in(const frame_list *native);
// An index into incidental_pollers, or -1.
int packages_poller_in(const frame_list *native);
