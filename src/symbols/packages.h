// Tells from a stack's frames which framework or memory pool made a call.
#pragma once

#include "symbols/stack.h"

enum package packages_find(const frame_list *native, const frame_list *python);
// A static name, or NULL.
const char *packages_pool_in(const frame_list *native);
