// Lines of source files, for quoting.
#pragma once

#include "trace/records.h"

struct source;

// The place's line without the space around it, or "" if it cannot be read. Fills in the place's twins and flags.
// Files are kept in `all`.
const char *source_line(struct source **all, const char *path, struct frame_item *place);
// Spacing and a comment are left out, so that tidying a line keeps its hash. Equal lines are those that hash alike.
uint64_t source_code_hash(const char *line, const char *path);
void sources_free(struct source **all);
