// Keeps the guard's cost to a small share of the target's time. streamsan-host(7) states the figures.
// Call these under the guard's lock.
#pragma once

#include "host/guard/span.h"

enum { WATCH_STEPS = 4096, WATCH_PARTS = 2, WATCH_HOLES = 4 };

// Chooses which of `pages` to protect for work queued by the call stack `stack`: all, or small windows.
void budget_choose_pages(struct span pages, uint32_t stack, struct span parts[WATCH_PARTS]);
void budget_charge_protection(struct span pages, uint64_t nanoseconds);
// Whether the process can afford to step over one more access.
bool budget_take_step(void);
