// JUnit XML: a test case for each finding, and one for the run being complete.
#pragma once

#include <stdio.h>

#include "gate/gate.h"

void junit_write(FILE *out, const struct analysis *analysis, const struct gate *gate);
