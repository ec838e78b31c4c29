// Conflicts that are a known library's own business: its user could neither see a wrong result nor mend them.
#pragma once

#include "checks/check.h"

// Whether one such library made both calls of a race. If not, the race is not its own.
bool libraries_make_both(struct checks *checks, const struct conflict *race);
bool libraries_own(struct checks *checks, const struct conflict *race);
