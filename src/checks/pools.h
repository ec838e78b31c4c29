// The findings that come of a pool's block changing hands.
#pragma once

#include "checks/wording.h"

// Says so, if the two sides of a race are to different lives of one block. `why` and the fix are worded already.
void pools_explain_race(struct checks *checks, struct finding *finding, const struct conflict *race, struct text *why);
