// The findings of an earlier JSON report.
#pragma once

#include "checks/finding.h"

struct baseline {
    bool given;
    struct baseline_entry *entries;
};

// These return NULL, or a message to free.
char *baseline_parse(struct baseline *baseline, const char *text);
char *baseline_load(struct baseline *baseline, const char *path);
// A finding that has become graver is not known.
bool baseline_knows(struct baseline *baseline, const struct finding *finding);
// How many of its findings baseline_knows was never asked about.
size_t baseline_unseen(const struct baseline *baseline);
void baseline_free(struct baseline *baseline);
