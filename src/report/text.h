// The report for people.
#pragma once

#include <stdio.h>

#include "gate/gate.h"
#include "report/finding_text.h"

struct text_report {
    FILE *out;
    struct text_style style;
    const struct gate *gate;
    bool lacked_lines; // some stack had no source line
};

// It decides on the style's colour itself.
struct text_report text_report_to(FILE *out, bool is_terminal, struct text_style style, const struct gate *gate);
// Prints the findings that are new and that it has not printed yet. The gate must have judged them.
void text_report_update(struct text_report *report, struct analysis *analysis);
// The rest of them, the blind spots, any problems, and the summary line.
void text_report_finish(struct text_report *report, struct analysis *analysis);
