// An earlier run's findings, in the form of the JSON report, whether the user kept that report or a trace.
#pragma once

#include <jansson.h>

// Returns the report, or NULL with a message to free in `problem`.
json_t *earlier_run_read(const char *path, char **problem);
