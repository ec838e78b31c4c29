// One finding, for people.
#pragma once

#include "base/text.h"
#include "checks/finding.h"

struct text_style {
    bool colour;
    bool full_stacks;
    bool verbose;
};

// A line of the user's text after a fixed prefix; nothing if `string` is NULL.
void text_add_line(struct text *page, const char *prefix, const char *string);
void finding_text_add_heading(struct text *page, struct text_style style, const struct finding *finding);
// All of it but the blank line that ends it.
void finding_text_add(struct text *page, struct text_style style, const struct finding *finding, bool names_process);
// A line for each from `start` on, or for the first few.
void finding_text_add_tests(struct text *page, struct text_style style, const name_list *tests, size_t start);
// Its kind, id and places, with no end of line.
void finding_text_add_brief(struct text *page, struct text_style style, const struct finding *finding);
// As it is printed, without colour. The caller frees it.
char *text_of_finding(const struct finding *finding);
