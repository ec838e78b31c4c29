// --confirm. A first run makes guesses; a second measures the kernels in question. Each has its own findings until
// the end, when the second's replace the guesses that it has settled.
#pragma once

#include "checks/finding.h"
#include "model/coverage.h"

struct kernel_tally {
    char *name; // mangled
    uint64_t launches;
    bool in_question; // a guess rests on it, or it ran beside other work with its ranges unknown
    UT_hash_handle hh;
};

struct pass {
    struct findings findings;
    struct coverage coverage;
    struct kernel_tally *kernels;
};

struct confirmation {
    struct pass first, second;
    bool rerun;
    char *difference; // how the second run differed, or why there was none; NULL if it can be trusted
};

struct kernel_tally *pass_kernel(struct pass *pass, const char *name);
// Borrowed names; the caller frees the list.
string_list confirmation_kernels(const struct confirmation *confirmation);
// Moves the outcome into the totals and empties the confirmation. Returns a sentence for the report, or NULL.
char *confirmation_conclude(struct confirmation *confirmation, struct findings *findings, struct coverage *coverage);
