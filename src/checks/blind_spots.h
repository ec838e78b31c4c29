// The words for what the model could not check.
#pragma once

#include "model/coverage.h"

// The caller frees it.
char *blind_spot_text(const struct blind_spot *spot);
// A clause without a capital or a full stop.
const char *shortfall_text(enum shortfall shortfall);
