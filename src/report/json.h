// The report for programs. Its fields are a public contract: add to them, and remove none.
#pragma once

#include <stdio.h>

#include "checks/analysis.h"

void json_report_write(FILE *out, const struct analysis *analysis);
