// Which findings are accepted, and which fail the run.
#pragma once

#include "checks/analysis.h"
#include "gate/baseline.h"
#include "gate/suppressions.h"

struct failure_policy {
    bool severities[SEVERITY_LIMIT];
    bool kinds[FINDING_KIND_LIMIT];
    bool blind_spots;
};

struct gate {
    struct failure_policy policy;
    suppression_list suppressions;
    struct baseline baseline;
};

// Reads a --fail-on list. Returns NULL, or a message to free.
char *failure_policy_parse(struct failure_policy *policy, const char *list);

// Gives each finding that has none its standing, and makes a finding of each repeat that its leader cannot stand for,
// as when only the leader is accepted. Returns a new error among them, or NULL.
const struct finding *gate_judge(struct gate *gate, struct findings *findings);
// Judges the rest, merges the other repeats into their leaders, and totals the suppressions' hits.
void gate_finish(struct gate *gate, struct findings *findings);
bool gate_fails(const struct gate *gate, const struct finding *finding);
// A hang is left to its own exit status.
bool gate_is_closed(const struct gate *gate, const struct analysis *analysis);
void gate_free(struct gate *gate);
