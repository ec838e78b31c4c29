// The run as Trace Event JSON, for Perfetto.
#pragma once

#include <stdio.h>

#include "checks/analysis.h"

// It becomes the analysis's spectator, and must outlive its processes.
struct timeline *timeline_create(struct analysis *analysis);
void timeline_write(FILE *out, struct timeline *timeline, const struct analysis *analysis);
void timeline_free(struct timeline *timeline);
