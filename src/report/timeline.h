// The run as Trace Event JSON, for Perfetto.
#pragma once

#include <stdio.h>

#include "checks/analysis.h"

struct timeline *timeline_create(void);
// Takes the same records as the analysis.
void timeline_take(struct timeline *timeline, const struct record *record);
void timeline_write(FILE *out, struct timeline *timeline, const struct analysis *analysis);
void timeline_free(struct timeline *timeline);
