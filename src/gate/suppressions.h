// Suppression files: a `kind:pattern` on each line, as ThreadSanitizer has them.
#pragma once

#include "checks/finding.h"

struct suppression {
    char *file; // NULL if it is built in
    unsigned line;
    enum finding_kind kind; // FINDING_KIND_LIMIT for any
    char *pattern;
    uint64_t hits;
};

typedef ARRAY(struct suppression) suppression_list;

// These return NULL, or a message to free that names the bad line.
char *suppressions_parse(suppression_list *list, const char *text, const char *file);
char *suppressions_load(suppression_list *list, const char *path);
void suppressions_add_built_in(suppression_list *list);

struct suppression *suppressions_match(const suppression_list *list, const struct finding *finding);
// `*` is any text; otherwise the pattern may lie anywhere, unless ^ or $ ties it to an end.
bool suppression_pattern_matches(const char *pattern, const char *string);
void suppressions_free(suppression_list *list);
