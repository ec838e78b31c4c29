// Keeps the guard's cost to a small share of the target's time. streamsan-host(7) states the figures.
// A site is the call stack that queued the work.
#pragma once

#include "host/guard/span.h"

enum { WATCH_STEPS = 4096, WATCH_PARTS = 2, WATCH_HOLES = 4 };

// These are for the listener. The first says whether the thread's next call after the site's work was a wait.
void budget_note_sequel(uint32_t stack, bool is_wait);
// A use is worth a watch unless its site has long been waited for at once, or its pages are crowded, and time is short.
enum worth { WORTH_NO_WATCH, WORTH_WATCH, WORTH_WATCH_IN_CROWD };
enum worth budget_judge_use(struct span pages, uint32_t stack);
// Whether it would surely say no, and count nothing.
bool budget_passes_over(struct span pages, uint32_t stack);
// For the time that is spent waiting for a launch's bounds.
bool budget_allows_question(void);
void budget_charge_question(uint64_t nanoseconds);

// Call these under the guard's lock.
// Chooses which of `pages` to protect: all, or small windows.
void budget_choose_pages(struct span pages, uint32_t stack, struct span parts[WATCH_PARTS]);
void budget_charge_protection(struct span pages, uint64_t nanoseconds);
// Whether the process can afford to step over one more access.
bool budget_take_step(void);
// The same for a harmless one by another thread than the work's. If not, its page counts as crowded.
bool budget_take_neighbours_step(uintptr_t address);
// An access has met queued work, so every site must earn its trust again.
void budget_note_conflict(void);
