// Where the probes are, and the variables that load them into a program.
#pragma once

#include <stdbool.h>

#define SHIM_FILE "libstreamsan-shim.so"
#define CUPTI_PROBE_FILE "libstreamsan-cupti.so"
#define UNWINDER_FILE "libstreamsan-unwind.so"

// The path of a file in the probes' folder, which lies relative to the command. The caller frees it.
char *environment_probe_path(const char *file);
// The variable through which another tool is injecting itself, or NULL.
const char *environment_rival(void);
bool environment_has_driver(void);
// Whether a launcher started this very command as one rank of a job.
bool environment_is_rank(void);

// These change our own environment, for the program to inherit.
void environment_list_cupti_folders(void);
// Returns NULL, or a message to free.
char *environment_prepare(bool host_guard);
