// Switches a run to the probe that measures kernels' accesses on the GPU.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SANITIZER_PROBE_FILE "libstreamsan-sanitizer.so"

// Whether the probe and a Sanitizer library are both there. `state` receives a text to free: the library's path, or
// what is missing.
bool measuring_available(char **state);

// Measures the kernels that match `pattern`, or if that is NULL, those with these mangled names.
// Call after environment_prepare. Returns NULL, or a message to free that says what is missing.
char *measuring_prepare(const char *pattern, const char *const *kernels, size_t count);
