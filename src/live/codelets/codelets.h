// The command's half of --codelet. Each traced process asks it which functions of a file to hook, and how.
#pragma once

#include <stddef.h>

struct codelets;

// Call before the program starts: this sets a variable in our environment, which the program must inherit.
// `patterns` must outlive the result. On failure, returns NULL and a message to free in `problem`.
struct codelets *codelets_start(const char *const *patterns, size_t count, char **problem);
// A process that loads a file waits until codelets_serve answers it, so poll this for POLLIN throughout the run.
int codelets_descriptor(const struct codelets *codelets);
// Answers those that are waiting, and returns at once if none is.
void codelets_serve(struct codelets *codelets);
// Frees all. Returns NULL, or a message to free that names the patterns which matched no function.
char *codelets_finish(struct codelets *codelets);
