// The report for people.
#pragma once

#include <stdio.h>

#include "checks/analysis.h"

struct text_report {
    FILE *out;
    bool colour;
    bool lacked_lines; // some stack had no source line
};

struct text_report text_report_to(FILE *out);
// Prints the findings that it has not printed yet.
void text_report_update(struct text_report *report, struct analysis *analysis);
// The rest of them, the blind spots, any problems, and the summary line.
void text_report_finish(struct text_report *report, struct analysis *analysis);
