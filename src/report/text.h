// The report for people.
#pragma once

#include <stdio.h>

#include "gate/gate.h"

struct text_report {
    FILE *out;
    bool colour;
    bool lacked_lines; // some stack had no source line
};

struct text_report text_report_to(FILE *out, bool is_terminal);
// Prints the findings that are new and that it has not printed yet. The gate must have judged them.
void text_report_update(struct text_report *report, struct analysis *analysis);
// The rest of them, the blind spots, any problems, and the summary line.
void text_report_finish(struct text_report *report, struct analysis *analysis, const struct gate *gate);
// One finding as it is printed, without colour. The caller frees it.
char *text_of_finding(const struct finding *finding);
