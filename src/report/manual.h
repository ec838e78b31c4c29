// Each kind's section of streamsan-hazards(7), as plain text. The page is built in, so the two cannot drift apart.
#pragma once

#include "checks/finding.h"

// The caller frees these.
char *manual_summary(enum finding_kind kind); // its first line
char *manual_section(enum finding_kind kind);
