// What /proc tells of other processes.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool pid_is_descendant(pid_t pid);
// It is gone, or only waits to be reaped.
bool pid_has_ended(pid_t pid);
