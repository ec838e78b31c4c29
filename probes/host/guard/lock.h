// The one lock over the guard's tables. Signals are blocked while it is held, so a handler may take it too.
// A holder touches only the guard's static data: it never allocates, emits or reads the target's memory.
#pragma once

#include <stdbool.h>

void guard_lock(void);
void guard_unlock(void);              // restores errno
bool guard_lock_reset_in_child(void); // returns whether it was free
