// Conflicts that are a known library's own business: its user could neither see a wrong result nor mend them.
#pragma once

#include "checks/check.h"

// Whether one such library made both calls of a race. If not, the race is not its own.
bool libraries_make_both(struct checks *checks, const struct conflict *race);
bool libraries_own(struct checks *checks, const struct conflict *race);
// If both sides of a worded race use a workspace, says so, and puts the library's own remedy first.
void libraries_reword_shared_workspace(struct checks *checks, struct finding *finding, const struct conflict *race);
