// Tells from a stack's frames which framework, memory pool or poller made a call.
#pragma once

#include "symbols/stack.h"

enum package packages_find(const frame_list *native, const frame_list *python);
// A static name, or NULL.
const char *packages_pool_in(const frame_list *native);
// An index into incidental_pollers, or -1.
int packages_poller_in(const frame_list *native);
// These two give NULL if there is none, and the caller frees them. "MmBackward0"; "Suite.Name", of GoogleTest.
char *packages_backward_node_in(const frame_list *frames);
char *packages_test_in(const frame_list *frames);
