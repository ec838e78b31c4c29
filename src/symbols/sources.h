// Lines of source files, for quoting.
#pragma once

#include <stdint.h>

struct source;

// The line without the space around it, or "" if it cannot be read. Files are kept in `all`.
// `twins` counts the equal lines from `function_line` up to it.
const char *source_line(struct source **all, const char *path, uint32_t line, uint32_t function_line, uint32_t *twins);
void sources_free(struct source **all);
