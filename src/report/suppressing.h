// Writes a suppression for each finding that none covers yet.
#pragma once

#include <stdio.h>

#include "checks/finding.h"

void suppressing_write(FILE *out, const struct findings *findings);
