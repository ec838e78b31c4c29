// A file that the user asked for. It is checked before any work starts, and an old one is kept until there is
// something to put in its place.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// These say what went wrong. A path of "-" is standard output.
bool output_check(const char *path);
bool output_same_file(const char *a, const char *b);
// For what is written as it comes.
FILE *output_open(const char *path);
bool output_close(FILE *file, const char *path);
// For what is written at once: the file is replaced whole, or not at all.
bool output_replace(const char *path, void (*write)(FILE *file, const void *data), const void *data);
// Makes them wait for room: any process that shares their pipe or terminal can make it non-blocking.
void output_prepare_standard_streams(void);
bool output_is_terminal(FILE *file);
