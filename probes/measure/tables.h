// The tables that patches write to. A stream keeps one for as long as it has launches in it: they and their harvests
// take turns in that stream, so nothing has to wait for anything else. A thread of ours reads the results.
#pragma once

#include "measure/library.h"
#include "measure/results.h"

// Loads the harvest kernel into the current context. Call it before a launch, while no callback holds driver locks.
void tables_prepare(CUcontext handle);

// The table is the caller's alone until it gives it back. NULL if none can be had.
struct table *tables_borrow(CUcontext handle, Sanitizer_StreamHandle stream);
void *table_patch_data(const struct table *table);
// Queues the harvest. On failure the table is never lent again.
bool table_harvest(struct table *table, CUstream stream);
// `harvested` is NULL unless a harvest was queued. Its records are sent once that has run.
void table_give_back(struct table *table, struct measurement *harvested);

// Sends the results that are ready.
void tables_collect(void);
// A stream has ended, and a new one may get its handle.
void tables_forget_streams(void);
void tables_end_context(CUcontext handle);
