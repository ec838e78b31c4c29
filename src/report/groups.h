// Findings that one added wait would cure, so that the text report can show them as one.
#pragma once

#include "checks/finding.h"

typedef ARRAY(struct finding *) finding_list;

// Sets `shown_under` for those of `fresh` that the fix of another would cure: of one among them, or of one in
// `findings` that has been shown in full.
void groups_form(const finding_list *fresh, const struct findings *findings);
