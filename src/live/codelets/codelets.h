// The command's half of --codelet. Each traced process asks it which functions of a file to hook, and how.
#pragma once

#include <stddef.h>

struct codelets;

// Call once the control channel is open, and before the program starts.
// `patterns` must outlive the result. On failure, returns NULL and a message to free in `problem`.
struct codelets *codelets_start(const char *const *patterns, size_t count, char **problem);
// Frees all. Returns NULL, or a message to free that names the patterns which matched no function.
char *codelets_finish(struct codelets *codelets);
