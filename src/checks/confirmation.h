// --confirm. A first run makes guesses; a second measures the kernels in question. Each has its own findings until
// the end. The second run is judged twice, with its measurements and without: a guess is false only if it comes back
// without them and goes with them. One that merely stays away may owe that to the slower run's timing.
#pragma once

#include "checks/finding.h"
#include "model/coverage.h"

struct pass {
    struct findings findings;
    struct coverage coverage;
    struct kernel_name *in_question; // a guess rests on them, or they ran beside other work with their ranges unknown
};

struct confirmation {
    struct pass first, second, unmeasured;
    bool rerun;
    char *difference; // how the second run differed, or why there was none; NULL if it can be trusted
};

void pass_question(struct pass *pass, const char *mangled);
// Borrowed names; the caller frees the list.
string_list confirmation_kernels(const struct confirmation *confirmation);
// Moves the outcome into the totals and empties the confirmation. Returns a sentence for the report, or NULL.
char *confirmation_conclude(struct confirmation *confirmation, struct findings *findings, struct coverage *coverage);
