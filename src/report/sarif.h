// SARIF 2.1.0, as GitHub code scanning takes it.
#pragma once

#include <stdio.h>

#include "gate/gate.h"

void sarif_write(FILE *out, const struct analysis *analysis, const struct gate *gate);
