// Lines of source files, for quoting.
#pragma once

#include <stdint.h>

struct source;

// The line without the space around it, or "" if it cannot be read. Files are kept in `all`.
// `twins` counts the equal lines from `function_line` up to it.
const char *source_line(struct source **all, const char *path, uint32_t line, uint32_t function_line, uint32_t *twins);
// Spacing and a comment are left out, so that tidying a line keeps its hash. Equal lines are those that hash alike.
uint64_t source_code_hash(const char *line, const char *path);
void sources_free(struct source **all);
