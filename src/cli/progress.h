// A line on the terminal that shows that long work goes on. Without a terminal, or for short work, there is none.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// `what` must last. With a total, the line gives the share of it in `done`; else, the time. A second call renames the
// work.
void progress_begin(const char *what, const _Atomic uint64_t *done, uint64_t total);
void progress_end(void);
// Around other writes to the terminal. The line comes back by itself.
void progress_make_way(void);
void progress_go_on(void);
